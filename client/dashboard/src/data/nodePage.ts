import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { ListNodesResponseSchema } from "#proto/view_service";

/** Exact up to 2^53. None of these lists holds a negative number. */
function readVarints(bytes: Uint8Array): Float64Array {
  const values = new Float64Array(bytes.length);
  let length = 0;
  for (let at = 0, weight = 1; at < bytes.length; at++) {
    const byte = bytes[at]!;
    values[length]! += (byte & 127) * weight;
    weight = byte < 128 ? 1 : weight * 128;
    if (byte < 128) length++;
  }
  return values.subarray(0, length);
}

/**
 * Reads a ListNodesResponse. The general decoder would make a BigInt of each of half a million
 * numbers, which takes longer than all the drawing. It relies on the daemon's packing each list whole.
 */
export function readNodePage(message: Uint8Array) {
  const { field } = ListNodesResponseSchema;
  const reader = new BinaryReader(message);
  const payloads = new Map<number, Uint8Array>();
  let cursor = 0n;
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    if (number === field.cursor.number) cursor = BigInt(reader.int64());
    else if (type === WireType.LengthDelimited) payloads.set(number, reader.bytes());
    else reader.skip(type, number);
  }
  const payload = (name: keyof typeof field) =>
    payloads.get(field[name].number) ?? new Uint8Array();
  // The copy is aligned, as a Float64Array must be.
  const doubles = (name: keyof typeof field) => new Float64Array(payload(name).slice().buffer);
  return {
    ids: readVarints(payload("ids")),
    parentIds: readVarints(payload("parentIds")),
    statuses: readVarints(payload("statuses")),
    scores: doubles("scores"),
    origins: readVarints(payload("origins")),
    tokens: readVarints(payload("tokens")),
    costsUsd: doubles("costsUsd"),
    milliseconds: readVarints(payload("milliseconds")),
    nextPageToken: new TextDecoder().decode(payload("nextPageToken")),
    cursor,
  };
}

export type NodePage = ReturnType<typeof readNodePage>;
