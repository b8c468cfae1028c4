import { parse } from 'dotenv';
import { closest, distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { profileFaults } from '../../../cards/profiles.ts';
import { expandHome, withAsciiPunctuation } from '../../config.ts';
import type { Env } from '../../env.ts';
import { keyIn, PROVIDERS } from './providers.ts';

/** A line that says which agent a profile is for, where its variables do not. */
export const AGENT_LINE = 'LARKMUX_AGENT';

const providers = Object.values(PROVIDERS);
const KNOWN = providers.flatMap(({ address, keys, model, home }) => [address, ...keys, model, home]);
const Address = z.url({ protocol: /^https?$/ });

/** An address is shown and goes on command lines, so it may hold no password or token. */
const isPlainAddress = (value: string): boolean => Address.safeParse(value).success && !/[@?\s]/.test(value);

/**
 * The variables in a profile's text. Whatever is unclear is refused, since one line passed over could send a key to
 * the wrong address. No message quotes a value.
 */
export function parseProfile(text: string, userHome: string): Env {
  const env: Env = {};
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const [name, value] = settingOn(line, index + 1);
    if (env[name] && env[name] !== value) throw profileFaults.refusal((t) => t.twice(name));
    const isAddress = providers.some(({ address }) => address === name);
    if (isAddress && !isPlainAddress(value)) throw profileFaults.refusal((t) => t.badAddress(name));
    if (value) env[name] = expandHome(value, userHome);
  }
  if (Object.keys(env).length === 0) throw profileFaults.refusal((t) => t.empty);
  for (const provider of providers) {
    const address = env[provider.address];
    const key = keyIn(env, provider);
    if (key && !/^[!-~]+$/.test(key)) throw profileFaults.refusal((t) => t.badKey);
    // The agent would send the default login there.
    if (address && !key && !env[provider.home]) throw profileFaults.refusal((t) => t.noKey(provider.keys[0] ?? ''));
  }
  return env;
}

function settingOn(line: string, number: number): [name: string, value: string] {
  const plain = withAsciiPunctuation(line.normalize('NFKC')).replace(/[\u200b-\u200d\u2060]|;\s*$/g, '');
  const [written, value] = Object.entries(parse(plain))[0] ?? [];
  if (!written || value === undefined || !/^[a-z_]\w*$/i.test(written) || /^["']/.test(value)) {
    throw profileFaults.refusal((t) => t.badLine(number));
  }
  // A shell would read these as a longer value, or as two settings.
  if (/^[^=]*=\s*[^\s"'`](?:[^\s#]*#|[^#]*[\s;]\w+=)/.test(plain) && value) {
    throw profileFaults.refusal((t) => t.needsQuotes(number));
  }
  const upper = written.toUpperCase();
  const name = providers.some(({ own }) => own.test(upper)) ? upper : written;
  const meant = closest(upper, KNOWN);
  if (name !== meant && distance(upper, meant) <= 2) throw profileFaults.refusal((t) => t.misspelt(number, meant));
  if (/^(LARKMUX|FEISHU)_/.test(name) && name !== AGENT_LINE) throw profileFaults.refusal((t) => t.notForAgent(name));
  if (/^\$(?!\{?HOME\b)[{(A-Z]/.test(value)) throw profileFaults.refusal((t) => t.reference(name));
  return [name, value.trim()];
}
