import { writeFile } from "node:fs/promises";

/** A bare number is written as uint32. */
export type GgufValue = string | number | boolean | { float: number } | readonly string[] | Int32Array | Float32Array;

export interface Tensor {
  /** Innermost dimension first, as ggml has it. */
  shape: number[];
  values: Float32Array;
}

const TYPE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };
const VERSION = 3;
const FLOAT32_TENSOR = 0;
const ALIGNMENT = 32;

const bytesOf = (view: ArrayBufferView) => Buffer.from(view.buffer, view.byteOffset, view.byteLength);
const uint32 = (value: number) => bytesOf(Uint32Array.of(value));
const uint64 = (value: number) => bytesOf(BigUint64Array.of(BigInt(value)));
const string = (text: string) => [uint64(Buffer.byteLength(text)), Buffer.from(text)];
const aligned = (bytes: Buffer) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

function typed(value: GgufValue): Buffer[] {
  if (typeof value === "string") return [uint32(TYPE.string), ...string(value)];
  if (typeof value === "number") return [uint32(TYPE.uint32), uint32(value)];
  if (typeof value === "boolean") return [uint32(TYPE.bool), Buffer.of(Number(value))];
  if ("float" in value) return [uint32(TYPE.float32), bytesOf(Float32Array.of(value.float))];

  const list = (type: number, items: Buffer[]) => [uint32(TYPE.array), uint32(type), uint64(value.length), ...items];
  if (value instanceof Int32Array) return list(TYPE.int32, [bytesOf(value)]);
  if (value instanceof Float32Array) return list(TYPE.float32, [bytesOf(value)]);
  return list(TYPE.string, value.flatMap(string));
}

/** Written out here because the libraries on npm can edit a GGUF's metadata but cannot add tensors. */
export async function writeGguf(path: string, metadata: Record<string, GgufValue>, tensors: Record<string, Tensor>) {
  const entries = Object.entries(metadata);
  const header = [
    [Buffer.from("GGUF"), uint32(VERSION), uint64(Object.keys(tensors).length), uint64(entries.length)],
    ...entries.map(([key, value]) => [...string(key), ...typed(value)]),
  ];
  const data: Buffer[] = [];
  let offset = 0;
  for (const [name, { shape, values }] of Object.entries(tensors)) {
    header.push([...string(name), uint32(shape.length), ...shape.map(uint64), uint32(FLOAT32_TENSOR), uint64(offset)]);
    const bytes = aligned(bytesOf(values));
    data.push(bytes);
    offset += bytes.length;
  }
  await writeFile(path, [aligned(Buffer.concat(header.flat())), ...data]);
}
