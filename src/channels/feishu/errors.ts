import { setTimeout as sleep } from 'node:timers/promises';
import { DeliveryError } from '../../chat/channel.ts';

const CODES = {
  token: [99991661, 99991663],
  credentials: [10003, 10014, 10015, 230006, 99991543, 99991662, 99991673],
  scope: [99991672, 230027],
  rate: [99991400],
  quota: [99991403],
  retryable: [230020, 230049, 232096, 234019],
  card: [230025, 230099],
  audit: [230022, 230028],
  gone: [230011, 230110, 230031],
  removed: [230002, 232009],
};

/** `invalid` is any other refusal: the same call would be refused again. */
export type FeishuFault = keyof typeof CODES | 'invalid';

const REMEDIES: Partial<Record<FeishuFault, DeliveryError['remedy']>> = {
  card: 'give-up',
  audit: 'give-up',
  invalid: 'give-up',
  gone: 'send-anew',
  removed: 'drop-chat',
};

/** Holds no request, so it can never carry the app secret into a log. */
export class ApiError extends DeliveryError {
  constructor(
    readonly fault: FeishuFault,
    message: string,
    waitMs?: number,
    /** Why a card was refused. */
    readonly subCode?: number,
    readonly code?: number,
  ) {
    super(message, REMEDIES[fault] ?? 'retry', waitMs);
  }
}

export const hasFault = (error: unknown, ...faults: FeishuFault[]): error is ApiError =>
  error instanceof ApiError && faults.includes(error.fault);

/** The body's code decides, whatever the status. An answer without a code came from a proxy or a gateway. */
export function refusal(status: number, code: number | undefined, msg: string, resetSeconds?: number): ApiError {
  const known = Object.entries(CODES).find(([, codes]) => codes.includes(code ?? 0))?.[0] as FeishuFault | undefined;
  const locked = known === 'card' && msg.includes('action is lock');
  const retryable = locked || (!known && (code === undefined || status >= 500 || status === 429));
  const waitMs = known === 'rate' ? (resetSeconds || 1) * 1000 : undefined;
  const subCode = Number(/ErrCode: ?(\d+)/.exec(msg)?.[1]) || undefined;
  return new ApiError(
    retryable ? 'retryable' : (known ?? 'invalid'),
    `${code ?? `HTTP ${status}`} ${msg}`,
    waitMs,
    subCode,
    code,
  );
}

const READ_RETRY_MS = [300, 1000, 3000];

/** Repeats a read that a person is waiting on. Writes are repeated by the outbox. */
export async function withRetries<T>(read: () => Promise<T>): Promise<T> {
  for (const pauseMs of READ_RETRY_MS) {
    try {
      return await read();
    } catch (error) {
      if (!hasFault(error, 'retryable', 'rate', 'token')) throw error;
      await sleep(error.waitMs ?? pauseMs);
    }
  }
  return read();
}
