/** The type keeps a browser from ever showing the file in this origin. */
function save(name: string, content: string | Uint8Array) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(
    new Blob([content as BlobPart], { type: "application/octet-stream" }),
  );
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}

export function Download({ name, content }: { name: string; content: string | Uint8Array }) {
  return (
    <button type="button" class="small" onClick={() => save(name, content)}>
      Download
    </button>
  );
}
