import type { ComponentChildren } from "preact";

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  hint?: string;
  /** `text` takes the spare width and wraps. `minor` is dropped in a narrow window. */
  class?: "number" | "text" | "minor" | "number minor" | "text minor" | "buttons";
}

interface Props<T> {
  rows: T[];
  columns: Column<T>[];
  keyOf: (row: T) => string | number | bigint;
  classOf?: (row: T) => string | false;
}

const isBlank = (cell: ComponentChildren) => !cell && cell !== 0;

/** A column that would be blank is left out. */
export function Table<T>({ rows, columns, keyOf, classOf }: Props<T>) {
  const shown = columns
    .map((column) => ({ ...column, cells: rows.map((row) => column.cell(row)) }))
    .filter(({ cells }) => !cells.every(isBlank));
  return (
    <div class="scroller">
      <table>
        <thead>
          <tr>
            {shown.map((column) => (
              <th key={column.title} scope="col" class={column.class} title={column.hint}>
                <span class={column.class === "buttons" ? "unseen" : undefined}>
                  {column.title}
                </span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={String(keyOf(row))} class={classOf?.(row) || undefined}>
              {shown.map((column) => (
                <td key={column.title} class={column.class}>
                  {column.cells[index]}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
