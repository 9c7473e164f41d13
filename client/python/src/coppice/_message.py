"""What all of `coppice.messages` have in common."""

import dataclasses


@dataclasses.dataclass(frozen=True, slots=True)
class Message:
    def __repr__(self) -> str:
        """Leaves out the fields that are unset, which are most."""
        blank = type(self)()
        shown = (
            f"{field.name}={value!r}"
            for field in dataclasses.fields(self)
            if (value := getattr(self, field.name)) != getattr(blank, field.name)
        )
        return f"{type(self).__name__}({', '.join(shown)})"
