import { type Card, card, choice, command, image, note, shortcut, text } from './card.ts';
import { type Lang, wording } from './wording.ts';

export const previewWords = wording({
  zh: {
    help: { preview: ['给这个会话运行的服务截图，手机和桌面各一张', '[端口或路径]'] },
    working: '正在截图',
    stopped: '已停止截图',
    title: '页面预览',
    phone: '手机',
    desktop: '桌面',
    status: (status: number) => `服务返回了 HTTP ${status}。`,
    blocked: (hosts: string) => `没有加载来自其他地址的内容：${hosts}`,
    which: '预览哪个服务？',
    notOurs: (port: number) => `端口 ${port} 上没有这个会话运行的服务。`,
    none: '没有可预览的服务',
    onlyOurs: '/preview 只访问这个会话自己在后台运行的服务。',
    sandboxed: '服务在沙箱里',
    unreachable: '从沙箱外面访问不到它。智能体可以在沙箱外重新启动它，那条命令会先请你允许。',
    start: '让智能体启动',
    startOutside: '让智能体在沙箱外启动',
    startTask: '启动服务以便预览',
    otherAddress: '/preview 只访问这个会话运行的服务，不访问其他地址。请只写端口或路径，例如 /preview 3000 /cart。',
    badPort: (port: string) => `${port} 不是端口号。端口在 1 到 65535 之间；路径请以 / 开头。`,
    noBrowser: '这台机器的 PATH 上没有 Chromium 或 Chrome。装好之后再试，例如：sudo apt-get install chromium',
    ledAway: (host: string) => `页面跳转到了 ${host}，/preview 不访问其他地址。请换一个路径。`,
    notLoaded: (url: string, reason: string) => `${url} 没能打开：${reason}`,
  },
  en: {
    help: { preview: ['Phone and desktop screenshots of a server that this session runs', '[port or path]'] },
    working: 'Taking screenshots',
    stopped: 'Screenshots stopped',
    title: 'Preview',
    phone: 'Phone',
    desktop: 'Desktop',
    status: (status) => `The server answered with HTTP ${status}.`,
    blocked: (hosts) => `Nothing was loaded from these other addresses: ${hosts}`,
    which: 'Which server?',
    notOurs: (port) => `This session runs no server on port ${port}.`,
    none: 'No server to preview',
    onlyOurs: '/preview visits only a server that this session runs in the background.',
    sandboxed: 'The server is in the sandbox',
    unreachable:
      'It cannot be reached from outside. The agent can start it again outside the sandbox, and you will be asked to allow that command.',
    start: 'Have the agent start one',
    startOutside: 'Have the agent start it outside',
    startTask: 'Start the server for a preview',
    otherAddress:
      '/preview visits only a server that this session runs. Give just a port or a path, as in /preview 3000 /cart.',
    badPort: (port) => `${port} is not a port. A port is from 1 to 65535, and a path starts with /.`,
    noBrowser:
      'Neither Chromium nor Chrome is on this machine’s PATH. Install one and try again, for example: sudo apt-get install chromium',
    ledAway: (host) => `The page leads to ${host}, and /preview visits no other address. Try another path.`,
    notLoaded: (url, reason) => `${url} did not load: ${reason}`,
  },
});

const MOST_LISTED = 10;

export function screenshotsCard(
  lang: Lang,
  view: { address: string; phone: string; desktop: string; status?: number; blocked: string[] },
): Card {
  const t = previewWords[lang];
  const { status = 200, blocked } = view;
  return card(status < 400 ? 'done' : 'failed', t.title, [
    text(view.address),
    status >= 400 && text(t.status(status)),
    image(view.phone, t.phone),
    image(view.desktop, t.desktop),
    blocked.length > 0 && note(t.blocked(blocked.slice(0, MOST_LISTED).join(', '))),
  ]);
}

export function chooseServerCard(lang: Lang, view: { ports: number[]; path: string; unknown?: number }): Card {
  const t = previewWords[lang];
  const buttons = view.ports
    .slice(0, MOST_LISTED)
    .map((port) => shortcut(String(port), command('/preview', `${port} ${view.path}`)));
  return card('waiting', t.which, [text(view.unknown ? t.notOurs(view.unknown) : t.onlyOurs), buttons]);
}

export function startServerCard(lang: Lang, { sandboxed, unknown }: { sandboxed: boolean; unknown?: number }): Card {
  const t = previewWords[lang];
  return card('waiting', sandboxed ? t.sandboxed : t.none, [
    unknown && text(t.notOurs(unknown)),
    text(sandboxed ? t.unreachable : t.onlyOurs),
    choice(sandboxed ? t.startOutside : t.start, { action: 'preview-start-server' }, 'primary'),
  ]);
}
