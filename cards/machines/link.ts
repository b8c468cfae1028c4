import { wording } from '../wording.ts';

/** What can be wrong between the hub, the broker and a machine. */
export const linkWords = wording({
  zh: {
    noBroker: (address: string, reason: string) =>
      `连不上 ${address} 的 NATS（${reason}）。请确认主机上的 larkmux 正在运行，并且防火墙放行了这个端口。`,
    notAdmitted: (address: string) =>
      `${address} 的 NATS 不接受这台机器的凭据，它可能已被移除。请在主机上运行 larkmux machine add，获取新的加入命令。`,
    wrongCertificate: (address: string) =>
      `${address} 出示的证书不可信。请检查地址，或在主机上运行 larkmux machine add，获取新的加入命令。`,
    noServer: '没有安装 nats-server。安装命令：apt install nats-server 或 brew install nats-server',
    serverFailed: (log: string) => `nats-server 启动失败：${log}`,
    noJetStream: 'NATS 没有开启 JetStream。请加上 -js 重新启动 nats-server。',
    openBroker:
      'NATS 对其他电脑开放，却不要求密码，能连上它的人都可以冒充任何人，所以 larkmux 不会使用它。请加上 -a 127.0.0.1 或 --user、--pass 重新启动 nats-server，或改用 larkmux machine add。',
    noHub: '主机没有回应。请在主机上启动 larkmux。',
    hubBehindBroker: '连上 NATS 之后才能联系主机。',
    unreachable: (reason: string) => `联系不上主机：${reason}`,
    mismatch: (name: string, own: string, hub: string, older: string) =>
      `${name} 的 larkmux 是 ${own}，主机是 ${hub}，两边必须一致。请升级 ${older} 上的 larkmux。`,
    nameInUse: (name: string) =>
      `已经有另一台电脑以 ${name} 的名字在线。请在主机上用 larkmux machine add 另起一个名字。`,
    notYours: '这台机器不负责那个聊天，主机没有转发。',
    notShared: '这个附件没有发给这台机器。',
    fileGone: (name: string) => `${name} 已经不存在了。`,
    broker: 'NATS',
    hub: '经主机连接飞书',
  },
  en: {
    noBroker: (address, reason) =>
      `Cannot reach the broker at ${address} (${reason}). Check that larkmux is running on the hub, and that its firewall lets that port through.`,
    notAdmitted: (address) =>
      `The broker at ${address} refuses this machine's credentials; it may have been removed. Run \`larkmux machine add\` on the hub for a new command to join.`,
    wrongCertificate: (address) =>
      `The broker at ${address} shows a certificate that is not trusted. Check the address, or run \`larkmux machine add\` on the hub for a new command to join.`,
    noServer: 'nats-server is not installed. Install it: apt install nats-server, or brew install nats-server',
    serverFailed: (log) => `nats-server did not start: ${log}`,
    noJetStream: 'The broker has JetStream switched off. Start nats-server again with -js.',
    openBroker:
      'The broker is open to other computers without a password. Whoever reaches it could speak as anyone, so larkmux does not use it. Start nats-server again with -a 127.0.0.1 or with --user and --pass, or use `larkmux machine add`.',
    noHub: 'The hub does not answer. Start larkmux there.',
    hubBehindBroker: 'The hub cannot be reached until the broker can.',
    unreachable: (reason) => `The hub cannot be reached: ${reason}`,
    mismatch: (name, own, hub, older) =>
      `${name} runs larkmux ${own} and the hub runs ${hub}; they must be the same. Update larkmux on ${older}.`,
    nameInUse: (name) =>
      `Another computer is online as ${name}. Give this one a name of its own with \`larkmux machine add\` on the hub.`,
    notYours: 'This machine does not serve that chat, so the hub did not pass it on.',
    notShared: 'That attachment was not sent to this machine.',
    fileGone: (name) => `${name} no longer exists.`,
    broker: 'Broker',
    hub: 'Feishu, through the hub',
  },
});
