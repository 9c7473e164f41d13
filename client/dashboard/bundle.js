// usage: node bundle.js OUT
import { build } from "esbuild";
import { copyFileSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Most packages have no licence comment in their code, so this quotes their licence files. */
function notices(inputs) {
  const names = inputs.map((path) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1]);
  return [...new Set(names)]
    .filter(Boolean)
    .sort()
    .map((name) => {
      const folder = join("node_modules", name);
      const { version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
      const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
      // Without such a file, the terms head each source file.
      const sources = file ? [] : inputs.filter((path) => path.startsWith(folder));
      const heads = sources.map((path) => /^(\/\/.*\n)*/.exec(readFileSync(path, "utf8"))[0]);
      const text = file ? readFileSync(join(folder, file), "utf8") : [...new Set(heads)].join("\n");
      return `/*! ${name} ${version}, ${license}\n\n${text.replaceAll("*/", "* /")}*/\n`;
    })
    .join("");
}

const out = process.argv[2];
const { outputFiles, metafile } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "app" },
    { in: "src/styles/main.css", out: "app" },
  ],
  outdir: out,
  bundle: true,
  minify: true,
  target: ["es2022", "chrome123", "firefox120", "safari17.5"],
  metafile: true,
  write: false,
});
for (const { path, text } of outputFiles) {
  writeFileSync(path, path.endsWith(".js") ? text + notices(Object.keys(metafile.inputs)) : text);
}
for (const name of ["index.html", "icon.svg"]) copyFileSync(join("src", name), join(out, name));
