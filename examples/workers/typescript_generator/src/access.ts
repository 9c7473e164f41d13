// Where the daemon is, and what the worker shows it.

import { readFileSync } from "node:fs";
import { BlockList, isIPv6 } from "node:net";

import { credentials, Metadata } from "@grpc/grpc-js";
import type { ChannelCredentials } from "@grpc/grpc-js";

export interface Access {
  server: string;
  /** Default: no TLS. */
  transport?: ChannelCredentials;
  /** Sent with every call. */
  metadata?: Metadata;
}

const text = { type: "string" } as const;
/** For `parseArgs`: the flags of `coppice worker`. */
export const ACCESS_FLAGS = {
  server: text,
  "token-file": text,
  "tls-ca": text,
  "tls-cert": text,
  "tls-key": text,
  insecure: { type: "boolean" },
} as const;

type TextFlag = Exclude<keyof typeof ACCESS_FLAGS, "insecure">;
type Flags = { [F in TextFlag]?: string | undefined } & { insecure?: boolean | undefined };

/** A flag comes before its variable, as `--tls-ca` before $COPPICE_TLS_CA. */
export function readAccess(flags: Flags): Access {
  const setting = (flag: TextFlag) =>
    flags[flag] || process.env[`COPPICE_${flag.toUpperCase().replace("-", "_")}`] || undefined;
  const server = setting("server") ?? "127.0.0.1:7411";
  const insists = flags.insecure || (process.env.COPPICE_INSECURE || "0") !== "0";
  const [ca, key, cert] = [setting("tls-ca"), setting("tls-key"), setting("tls-cert")].map(readPem);
  if (!cert !== !key || (cert && !ca))
    throw new Error("--tls-cert and --tls-key go together, and need --tls-ca");
  const metadata = new Metadata();
  const token = readToken(setting("token-file"));
  if (token) {
    if (!(ca || insists || isLocal(server)))
      throw new Error(`the token would go to ${server} in the clear: give --tls-ca, or --insecure`);
    metadata.set("authorization", `Bearer ${token}`);
  }
  const secure = ca && !server.startsWith("unix:");
  const transport = secure ? credentials.createSsl(ca, key, cert) : credentials.createInsecure();
  return { server, transport, metadata };
}

function readToken(file: string | undefined): string | undefined {
  const token = (
    file ? readFileSync(file, "utf8") : process.env.COPPICE_TOKEN || undefined
  )?.trim();
  if (token !== undefined && !/^[!-~]+$/.test(token))
    throw new Error("the token is empty, or has characters that no token has");
  return token;
}

function readPem(file: string | undefined): Buffer | undefined {
  const data = file ? readFileSync(file) : undefined;
  // gRPC would only fail to connect, again and again.
  if (data && !data.includes("-----BEGIN ")) throw new Error(`${file} is no PEM file`);
  return data;
}

function isLocal(server: string): boolean {
  if (server.startsWith("unix:")) return true;
  const host = server.replace(/:\d+$/, "").replace(/^\[(.*)\]$/, "$1");
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return host.toLowerCase() === "localhost" || loopback.check(host, isIPv6(host) ? "ipv6" : "ipv4");
}
