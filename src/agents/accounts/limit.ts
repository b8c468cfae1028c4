import * as z from 'zod';
import { DAY_MS } from '../../clock.ts';
import { anyOfAnyCase } from '../../regexp.ts';
import { type Moment, resetTimeIn } from './reset-time.ts';

/** A provider's refusal that waiting will end. */
export const Limit = z.object({
  /** As the provider put it. */
  words: z.string(),
  resetsAt: z.number().optional(),
  /** It covers one model, and the account's others may still work. */
  oneModel: z.boolean().optional(),
});
export type Limit = z.infer<typeof Limit>;

const WORDS_LENGTH = 1000;
/** No plan's period is longer than a month, so a later time has been misread. */
const LONGEST_MS = 32 * DAY_MS;

const LIMIT = anyOfAnyCase(
  /(hit|reached|exceeded|exhausted) (your|the) .{0,40}(limit|quota|capacity)/,
  /(limit|quota)s?[ _](has been |is )?(reached|exceeded|exhausted)/,
  /usage[ _]limit|rate[ _-]?limit|too many requests|resource_exhausted|out of (extra )?usage/,
  /(error|status|code|http|rejected)\W{0,4}429\b/,
  /使用上限|[限配]额.{0,6}(已用|用完|耗尽|上限)|达到.{0,20}(上限|限[额制])|限流|频率过高|请求过于频繁/,
);

/** Errors that only a payment will end, unless they state a time. */
const UNPAID = anyOfAnyCase(
  /insufficient[ _](account )?(balance|credits?|funds|user_quota)|balance is too low|out of credits|more credits/,
  /plan and billing details|payment required|arrear|(error|status|code|http)\W{0,4}402\b|key limit exceeded/,
  /(plan|package|subscription) (has |is )?expired|余额不足|额度不足|欠费|已到期|充值/,
);

/** A refused key, or a request that would be refused at any time, whatever else the error says. */
const PERMANENT = anyOfAnyCase(
  /(error|status|code|http)\W{0,4}401\b|(invalid|incorrect).{0,5}api.?key/,
  /too (long|large)|context (length|window|limit)|(model|output|input) token limit|size limit/,
  /(usage|credits) (is |are )?required|(does not|doesn't) (yet )?include|暂未开放/,
);

const ONE_MODEL = /(opus|sonnet|haiku|fable)[\w .-]{0,12} limit|limit for (gpt|o\d)|this model|free-models/i;

export const needsPayment = (error: string): boolean => UNPAID.test(error);

/** The limit that an agent's error reports, if it is one. `resetsAt` is the exact time, where the agent knows it. */
export function limitIn(failure: { error: string; resetsAt?: number }, moment: Moment): Limit | undefined {
  const { error } = failure;
  const text = error.slice(0, 4 * WORDS_LENGTH).replace(/\s+/g, ' ');
  if (failure.resetsAt === undefined && (!LIMIT.test(text) || PERMANENT.test(text))) return undefined;
  const stated = failure.resetsAt ?? resetTimeIn(text, moment);
  if (stated === undefined && needsPayment(text)) return undefined;
  const isAhead = stated !== undefined && stated > moment.now && stated < moment.now + LONGEST_MS;
  return {
    words: error.trim().slice(0, WORDS_LENGTH),
    resetsAt: isAhead ? stated : undefined,
    oneModel: ONE_MODEL.test(text) || undefined,
  };
}
