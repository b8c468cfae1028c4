import { wording } from './wording.ts';

export const LINK_MINUTES = 10;

export const terminalWords = wording({
  zh: {
    notRunning: (session: string) => `会话 ${session} 现在没有终端。先给它发一条消息，再试一次。`,
    noPty: '网页终端需要 node-pty，但它没有装好。发送 /doctor 查看安装方法；也可以先用 /screen 看屏幕。',
  },
  en: {
    notRunning: (session) => `${session} has no terminal at the moment. Send it a message, then try again.`,
    noPty:
      'The browser terminal needs node-pty, which is not built. /doctor says how to get it; /screen works without.',
  },
});
