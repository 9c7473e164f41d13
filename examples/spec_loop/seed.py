def pages(text: str, last: int) -> list[int]:
    raise NotImplementedError
