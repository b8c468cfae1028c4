import { registerApp } from '@larksuiteoapi/node-sdk';
import * as z from 'zod';
import { SCOPES } from './check.ts';

export interface Registered {
  appId: string;
  appSecret: string;
  domain: 'feishu' | 'lark';
  /** The open id of whoever scanned. */
  owner?: string;
}

/** The SDK rejects with a plain object. */
const Failure = z.object({ code: z.string(), description: z.string() });

/** Creates an app once someone has opened the address given to `show` and agreed. */
export async function createApp(show: (url: string) => void): Promise<Registered> {
  try {
    const { client_id, client_secret, user_info } = await registerApp({
      source: 'larkmux',
      onQRCodeReady: ({ url }) => show(url),
      appPreset: { name: 'larkmux', desc: 'Runs coding agents from the chat' },
      addons: {
        scopes: { tenant: Object.keys(SCOPES) },
        events: { items: { tenant: ['im.message.receive_v1', 'im.message.recalled_v1'] } },
        callbacks: { items: ['card.action.trigger'] },
      },
    });
    const domain = user_info?.tenant_brand === 'lark' ? 'lark' : 'feishu';
    return { appId: client_id, appSecret: client_secret, domain, owner: user_info?.open_id };
  } catch (error) {
    const failure = Failure.safeParse(error).data;
    throw new Error(failure ? `${failure.code}: ${failure.description}` : (error as Error).message);
  }
}
