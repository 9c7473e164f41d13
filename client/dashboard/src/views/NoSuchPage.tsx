import { Empty } from "../components/Empty";

export function NoSuchPage() {
  return (
    <Empty title="There is no such page">
      <a href="#/">See the problems</a>
    </Empty>
  );
}
