import { isUtf8 } from 'node:buffer';
import { accessSync, constants, readdirSync, readFileSync, type Stats } from 'node:fs';
import { dirname, relative } from 'node:path';
import { orUndefined } from '../../errors.ts';
import { isInside, realPath } from '../paths.ts';
import { lstatOf } from '../placeholders.ts';

// A file's name is bytes, and need not be UTF-8: an archive made on Windows brings GBK names. In a string, each such
// byte is kept as a lone surrogate (U+DC80 to U+DCFF), which no real text holds and which survives JSON.

const RAW_BYTE = /([\udc80-\udcff])/u;
const RAW_BYTES = 0xdc00;

export const hasRawBytes = (name: string): boolean => RAW_BYTE.test(name);

function decodePart(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : RAW_BYTES + byte)));
}

/** Names as git or the file system gave them. Each part of a path is decoded by itself, so a folder has one spelling. */
export function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[^/\0]+/g, (part) => decodePart(Buffer.from(part, 'latin1')));
}

/** The bytes that `decode` was given. */
function encode(text: string): Buffer {
  const parts = text.split(RAW_BYTE);
  return Buffer.concat(parts.map((part, n) => (n % 2 ? Buffer.of(part.charCodeAt(0) - RAW_BYTES) : Buffer.from(part))));
}

/** A path as the `fs` functions need it. */
export const onDisk = (path: string): string | Buffer => (hasRawBytes(path) ? encode(path) : path);

/** A name for people to read. What is not UTF-8 is most likely GBK. */
export const readable = (name: string): string =>
  name.replace(/[^/]+/g, (part) => (hasRawBytes(part) ? new TextDecoder('gbk').decode(encode(part)) : part));

export const nulSeparated = (items: string[]): Buffer => encode(items.map((item) => `${item}\0`).join(''));
export const splitNul = (output: string): string[] => output.split('\0').slice(0, -1);

/** The path and each folder above it, innermost first: `a/b/c`, `a/b`, `a`. */
export const withParents = (path: string): string[] => (path === '.' ? [] : [path, ...withParents(dirname(path))]);

/** A path as snapshots name it, unless it leads out of the project or into a repository's own files. */
export function nameIn(project: string, path: string): string | undefined {
  const name = isInside(project, path) ? relative(project, realPath(path)) : '';
  return name && !/(^|\/)\.git(\/|$)/i.test(name) ? name : undefined;
}

export const lstatOnDisk = (path: string): Stats | undefined => lstatOf(onDisk(path));

export const namesOnDisk = (folder: string): string[] => readdirSync(onDisk(folder), 'buffer').map(decode);

export const MAX_FILE_BYTES = 10 * 2 ** 20;

export function canSave(path: string, stats: Stats): boolean {
  try {
    if (stats.isFile()) accessSync(onDisk(path), constants.R_OK);
    return stats.isSymbolicLink() || (stats.isFile() && stats.size <= MAX_FILE_BYTES);
  } catch {
    return false;
  }
}

/** A plain file's content, unless it is too large or cannot be read. */
export function contentOnDisk(path: string, mostBytes = MAX_FILE_BYTES): Buffer | undefined {
  const stats = lstatOnDisk(path);
  return stats?.isFile() && stats.size <= mostBytes ? orUndefined(() => readFileSync(onDisk(path))) : undefined;
}

/** Changes when the file does. It starts with the file's size. */
export const stampOf = (stats: Stats | undefined): string => (stats?.isFile() ? `${stats.size} ${stats.mtimeMs}` : '');

/** Past this, naming paths to git costs more than having it list every file. */
const MAX_NAMED = 200;

/** Arguments that narrow a listing to these paths, where that is possible and worth it. */
export const narrowedTo = (paths: string[]): string[] =>
  paths.length > MAX_NAMED || paths.some(hasRawBytes) ? [] : paths.map((path) => `:(literal)${path}`);
