import type { Outcome } from '../agent.ts';
import type { Turn, TurnError } from './protocol.ts';

/** Codex's names for faults that pass, unless an HTTP status says otherwise. */
const PASSING = new Set([
  'rateLimitExceeded',
  'serverOverloaded',
  'flexUnavailable',
  'internalServerError',
  'httpConnectionFailed',
  'responseStreamConnectionFailed',
  'responseStreamDisconnected',
  'responseTooManyFailedAttempts',
]);

export const errorText = ({ message, additionalDetails }: TurnError): string =>
  additionalDetails && additionalDetails !== message ? `${message}: ${additionalDetails}` : message;

export function outcomeOf({ status, error }: Turn, text: string): Outcome {
  if (status === 'interrupted') return { kind: 'stopped' };
  if (status !== 'failed') return { kind: 'answered', text };
  const info = error?.codexErrorInfo ?? 'other';
  const [name = 'other', fields] = typeof info === 'string' ? [info] : (Object.entries(info)[0] ?? []);
  const http = fields?.httpStatusCode;
  return {
    kind: 'failed',
    error: error ? errorText(error) : status,
    passing: http ? http === 408 || http === 429 || http >= 500 : PASSING.has(name),
    cause: http === 401 || name === 'unauthorized' ? 'login' : undefined,
  };
}
