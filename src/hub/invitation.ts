import { X509Certificate } from 'node:crypto';
import { orUndefined } from '../errors.ts';

/** All that a machine needs to join. */
export interface Invitation {
  /** With its name and password. */
  url: string;
  /** The broker's, as PEM. The machine trusts no other. */
  certificate: string;
}

/** One word that is safe in any shell. */
export const toCode = ({ url, certificate }: Invitation): string =>
  [Buffer.from(url), new X509Certificate(certificate).raw].map((part) => part.toString('base64url')).join('.');

/** Undefined if it is not a whole code. Line breaks that copying has added are ignored. */
export function fromCode(code: string): Invitation | undefined {
  const [url, certificate] = code.split('.').map((part) => Buffer.from(part, 'base64url'));
  if (!url || !certificate) return undefined;
  return orUndefined(() => ({ url: String(url), certificate: new X509Certificate(certificate).toString() }));
}
