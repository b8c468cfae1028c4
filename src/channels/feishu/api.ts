import { setMaxListeners } from 'node:events';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import axios, { type AxiosRequestConfig } from 'axios';
import * as z from 'zod';
import { feishuWords } from '../../../cards/feishu.ts';
import type { Phrase } from '../../../cards/wording.ts';
import type { FeishuConfig } from '../../config.ts';
import { ApiError, hasFault, refusal } from './errors.ts';
import { Throttle } from './throttle.ts';

export interface ApiCall {
  method: 'GET' | 'POST' | 'PATCH';
  /** Below `/open-apis/`, with `:name` for each of `ids`. Feishu limits each endpoint separately. */
  endpoint: string;
  ids?: string[];
  query?: Record<string, string | number | undefined>;
  body?: object;
  /** Feishu allows five calls a second for each room, message or service. This names the call's. */
  paced?: string;
  /** The scope to name if Feishu finds one missing and does not say which. */
  scope?: string;
  /** The bot is healthy without this call's scope, so a missing one is for the caller to explain. */
  optional?: boolean;
  stream?: boolean;
}

/** A fault that only a person can fix, such as wrong credentials or a missing scope. */
export interface ApiProblem {
  key: string;
  say: Phrase;
  /** Whether it keeps every message from reaching Feishu. */
  blocksAll: boolean;
}

export interface ApiEvents {
  billed?(): void;
  problem?(problem: ApiProblem): void;
}

const CALL_MS = 10_000;
const TRANSFER_MS = 300_000;
/** How long to stop calling when the credentials or the quota are refused. */
const PAUSE_MS = 60_000;
const TOKEN_MARGIN_MS = 5 * 60_000;

const Outcome = z.object({ code: z.number().optional(), msg: z.string().default('') }).catch({ msg: '' });
const Token = z.object({ tenant_access_token: z.string(), expire: z.number() });

export const data = <T>(schema: z.ZodType<T>): z.ZodType<T> =>
  z.object({ data: schema }).transform((body) => body.data as T);

/**
 * Calls to the Open Platform. They go through axios, which the SDK loads anyway: `fetch` costs 9 MB more and ignores
 * proxy settings, and the SDK's own client is larger still.
 */
export class Api {
  private readonly throttle = new Throttle();
  private readonly stopping = new AbortController();
  private readonly problems = new Map<string, ApiProblem>();
  /** Calls are not made for a while after these refusals. By endpoint, or under `all`. */
  private readonly pauses = new Map<string, { error: ApiError; until: number }>();
  private token?: { value: string; until: number };
  private refreshing?: Promise<string>;

  constructor(
    private readonly config: Pick<FeishuConfig, 'appId' | 'appSecret' | 'baseUrl'>,
    private readonly events: ApiEvents = {},
  ) {
    setMaxListeners(0, this.stopping.signal);
  }

  get problem(): ApiProblem | undefined {
    return this.problems.get('all') ?? [...this.problems.values()][0];
  }

  stop(): void {
    this.stopping.abort();
  }

  async call<T>(call: ApiCall, schema: z.ZodType<T>): Promise<T> {
    const route = `${call.method} ${call.endpoint}`;
    const limits = [
      ...(call.paced ? [{ key: call.paced, calls: 5, perMs: 1000 }] : []),
      { key: `${route} a minute`, calls: 1000, perMs: 60_000 },
      { key: route, calls: 50, perMs: 1000 },
    ];
    for (const { error, until } of [this.pauses.get('all') ?? [], this.pauses.get(route) ?? []].flat()) {
      if (until > Date.now()) throw new ApiError(error.fault, error.message, until - Date.now());
    }
    const body = await this.throttle
      .run(limits, () => this.authorised(call))
      .catch((error: unknown) => {
        throw error instanceof ApiError ? this.recordRefusal(error, route, call) : error;
      });
    this.problems.delete('all');
    this.problems.delete(route);
    this.events.billed?.();
    return schema.parse(body);
  }

  /** One refresh serves every caller that is waiting. */
  async accessToken(): Promise<string> {
    if (this.token && this.token.until > Date.now()) return this.token.value;
    this.refreshing ??= this.refresh().finally(() => {
      this.refreshing = undefined;
    });
    return this.refreshing;
  }

  /** Resolves to the body of a successful answer. */
  async request(options: AxiosRequestConfig): Promise<unknown> {
    const common = { baseURL: this.config.baseUrl, signal: this.stopping.signal, maxRedirects: 0 };
    const response = await axios
      .request({ timeout: CALL_MS, ...common, validateStatus: null, ...options })
      .catch((error: NodeJS.ErrnoException) => {
        throw new ApiError('retryable', error.message || String(error.code));
      });
    const streamed = options.responseType === 'stream';
    if (streamed && response.status === 200) return response.data;
    const body: unknown = streamed ? await json(response.data as Readable).catch(() => undefined) : response.data;
    const { code, msg } = Outcome.parse(body);
    if (code === 0) return body;
    const reset = Number(response.headers['x-ogw-ratelimit-reset']);
    throw refusal(response.status, code, msg.replaceAll(this.config.appSecret, '[secret]'), reset);
  }

  private async refresh(): Promise<string> {
    const url = '/open-apis/auth/v3/tenant_access_token/internal';
    const credentials = { app_id: this.config.appId, app_secret: this.config.appSecret };
    const body = await this.request({ method: 'POST', url, data: credentials }).catch((error: unknown) => {
      // A failure to get a token says nothing about the message, so the message must be tried again.
      throw hasFault(error, 'invalid') ? new ApiError('retryable', error.message) : error;
    });
    const { tenant_access_token: value, expire } = Token.parse(body);
    this.token = { value, until: Date.now() + expire * 1000 - TOKEN_MARGIN_MS };
    return value;
  }

  private async authorised(call: ApiCall, again = false): Promise<unknown> {
    const token = await this.accessToken();
    const ids = [...(call.ids ?? [])];
    try {
      return await this.request({
        method: call.method,
        url: `/open-apis/${call.endpoint.replace(/:\w+/g, () => encodeURIComponent(ids.shift() ?? ''))}`,
        params: call.query,
        data: call.body,
        headers: { authorization: `Bearer ${token}` },
        responseType: call.stream ? 'stream' : 'json',
        timeout: call.method === 'POST' && !call.paced ? TRANSFER_MS : CALL_MS,
      });
    } catch (error) {
      if (again || !hasFault(error, 'token')) throw error;
      if (this.token?.value === token) this.token = undefined;
      return this.authorised(call, true);
    }
  }

  /** Records a refusal that will affect later calls too, and rewords it for a person. */
  private recordRefusal(error: ApiError, route: string, { scope = 'im:message', optional }: ApiCall): ApiError {
    const { fault, message, waitMs } = error;
    if (fault === 'rate') this.pauses.set(route, { error, until: Date.now() + (waitMs ?? 0) });
    if (fault !== 'credentials' && fault !== 'quota' && (fault !== 'scope' || optional)) return error;
    const missing = /\b[a-z]+:[a-z][\w.:]*\w/.exec(message)?.[0] ?? scope;
    const say = feishuWords.phrase(
      (t) => ({ credentials: t.badCredentials(message), quota: t.quotaSpent, scope: t.missingScope(missing) })[fault],
    );
    const blocksAll = fault !== 'scope';
    const problem = { key: blocksAll ? fault : missing, say, blocksAll };
    const worded = new ApiError(fault, say('en'), blocksAll ? PAUSE_MS : undefined);
    if (blocksAll) this.pauses.set('all', { error: worded, until: Date.now() + PAUSE_MS });
    this.problems.set(blocksAll ? 'all' : route, problem);
    this.events.problem?.(problem);
    return worded;
  }
}
