import { wording } from './wording.ts';

export const feishuWords = wording({
  zh: {
    masked: '飞书的内容审核拒绝了原文，其中的邮箱和号码已用 ••• 遮盖。',
    mayRepeat: '这条消息之前可能已经发过一次，飞书当时没有确认。它说的事情并没有做两遍。',
    buttonsOnly: '内容无法用卡片显示，请看上一条消息。',
    needsMention:
      '机器人在群里只能收到 @ 它的消息，所以命令和需求都要带上 @。想省掉 @，请管理员在开发者后台开通 im:message.group_msg 权限并发布新版本。',
    badCredentials: (reason: string) =>
      `飞书拒绝了应用凭证（${reason}）。请确认应用已启用，并检查 FEISHU_APP_ID、FEISHU_APP_SECRET 和 FEISHU_DOMAIN，或重新运行 larkmux setup。`,
    missingScope: (scope: string) => `飞书应用缺少权限 ${scope}。请在开发者后台的“权限管理”中开通，并发布新版本。`,
    quotaSpent: '本月的飞书 API 调用额度已用完。消息会保留，额度恢复后再发出；在此之前可以使用本地聊天页面。',
    quotaLow: (calls: number, limit: number) =>
      `本月已调用飞书 API ${calls} 次，额度为 ${limit} 次，进度卡片的刷新会放慢。如果实际额度更高，请调整 LARKMUX_MONTHLY_CALLS。`,
    disconnected: (reason: string) => `没有连上飞书（${reason}），正在重试。请检查网络、代理和 FEISHU_DOMAIN。`,
    unsendable: (name: string) => `${name} 是空文件、已不存在或超过 30 MB，无法通过飞书发送。`,
    app: '飞书应用',
    scopes: '飞书权限',
    allGranted: '都已开通',
    noBot: (reason: string) => `读不到应用的机器人（${reason}）。请在开发者后台添加“机器人”能力，并发布新版本。`,
    unreachable: (reason: string) => `连不上飞书（${reason}）。请检查网络、代理和 FEISHU_DOMAIN。`,
    scopesUnknown: (reason: string) =>
      `读不到已开通的权限（${reason}）。请对照 docs/zh/reference/feishu.md 在开发者后台检查。`,
    without: {
      'im:message': '没有它，机器人无法更新卡片，也无法补收消息。',
      'im:message:send_as_bot': '没有它，机器人可能发不出消息。',
      'im:message.p2p_msg:readonly': '没有它，机器人收不到单聊消息。',
      'im:message.group_at_msg:readonly': '没有它，机器人收不到群里 @ 它的消息。',
      'im:message.group_msg': '没有它，群里的命令和需求都要带 @，群消息也无法补收。',
      'im:resource': '没有它，机器人无法发送图片和文件。',
      'im:chat:read': '没有它，机器人可能把普通群里的话题当成话题群。',
      'docx:document:readonly': '没有它，机器人读不了链接里的文档。',
      'docs:document.media:download': '没有它，文档里的图片带不上。',
      'wiki:node:read': '没有它，机器人读不了知识库页面。',
      'speech_to_text:speech': '没有它，语音消息多半无法转成文字。',
    },
  },
  en: {
    masked: "Feishu's content audit refused the original, so its email addresses and numbers are masked with •••.",
    mayRepeat: 'You may have had this message already: Feishu did not confirm it. Nothing was done twice.',
    buttonsOnly: 'This could not be shown as a card. See the message above.',
    needsMention:
      'In groups the bot only receives messages that mention it, so commands and requirements need an @. To do without, have an administrator grant im:message.group_msg in the developer console and publish a new version.',
    badCredentials: (reason) =>
      `Feishu refused the app's credentials (${reason}). Check that the app is enabled and that FEISHU_APP_ID, FEISHU_APP_SECRET and FEISHU_DOMAIN are right, or run larkmux setup.`,
    missingScope: (scope) =>
      `The Feishu app lacks the scope ${scope}. Grant it under Permissions & Scopes in the developer console, then publish a new version.`,
    quotaSpent:
      "This month's Feishu API quota is used up. Messages are kept and sent when it is renewed; until then, use the local chat.",
    quotaLow: (calls, limit) =>
      `${calls} of this month's ${limit} Feishu API calls are used, so progress cards now update less often. If your quota is higher, set LARKMUX_MONTHLY_CALLS.`,
    disconnected: (reason) =>
      `Not connected to Feishu (${reason}); still trying. Check the network, the proxy and FEISHU_DOMAIN.`,
    unsendable: (name) => `${name} is empty, gone or over 30 MB, so Feishu cannot carry it.`,
    app: 'Feishu app',
    scopes: 'Feishu scopes',
    allGranted: 'all granted',
    noBot: (reason) =>
      `The app's bot could not be read (${reason}). Add the Bot feature in the developer console, then publish a new version.`,
    unreachable: (reason) => `Feishu could not be reached (${reason}). Check the network, the proxy and FEISHU_DOMAIN.`,
    scopesUnknown: (reason) =>
      `The granted scopes could not be read (${reason}). Compare the developer console with docs/en/reference/feishu.md.`,
    without: {
      'im:message': 'Without it, cards cannot be updated nor missed messages fetched.',
      'im:message:send_as_bot': 'Without it, the bot may be unable to send.',
      'im:message.p2p_msg:readonly': 'Without it, direct messages do not arrive.',
      'im:message.group_at_msg:readonly': 'Without it, mentions in groups do not arrive.',
      'im:message.group_msg': 'Without it, commands in groups need an @, and missed group messages cannot be fetched.',
      'im:resource': 'Without it, images and files cannot be sent.',
      'im:chat:read': 'Without it, a thread in an ordinary group may be taken for a topic.',
      'docx:document:readonly': 'Without it, linked documents cannot be read.',
      'docs:document.media:download': 'Without it, documents come without their pictures.',
      'wiki:node:read': 'Without it, wiki pages cannot be read.',
      'speech_to_text:speech': 'Without it, most voice messages cannot be turned into text.',
    },
  },
});
