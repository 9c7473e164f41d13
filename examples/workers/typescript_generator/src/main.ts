// A Coppice generator that untangles round trips. Only route.ts knows the problem.

import { randomUUID } from "node:crypto";
import { parseArgs } from "node:util";

import { ACCESS_FLAGS, readAccess } from "./access.js";
import { reason } from "./calls.js";
import { untangle } from "./route.js";
import { serve } from "./worker.js";

const USAGE = `options: --server HOST:PORT, --name NAME, --lease-ttl 30s, --token-file FILE,
  --tls-ca FILE, --tls-cert FILE, --tls-key FILE, --insecure`;

const stop = new AbortController();
function onSignal(): void {
  process.off("SIGINT", onSignal).off("SIGTERM", onSignal);
  console.error("stopping after any task in hand; a second signal drops it");
  stop.abort();
}
process.on("SIGINT", onSignal).on("SIGTERM", onSignal);

function readSettings() {
  const text = { type: "string" } as const;
  try {
    const { values } = parseArgs({ options: { ...ACCESS_FLAGS, name: text, "lease-ttl": text } });
    const seconds = /^(\d+)s$/.exec(values["lease-ttl"] ?? "30s")?.[1];
    if (seconds === undefined) throw new Error("--lease-ttl takes whole seconds");
    return {
      ...readAccess(values),
      name: values.name ?? `typescript-generator-${randomUUID()}`,
      offers: "route-untangler",
      leaseSeconds: Number(seconds),
    };
  } catch (error) {
    console.error(`${String(error)}\n${USAGE}`);
    process.exit(2);
  }
}

try {
  await serve(stop.signal, readSettings(), untangle);
} catch (error) {
  console.error(String(error));
  process.exitCode = ["BAD_TOKEN", "FORBIDDEN"].includes(reason(error) ?? "") ? 3 : 1;
}
