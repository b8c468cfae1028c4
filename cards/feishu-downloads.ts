import { plural } from './text.ts';
import { wording } from './wording.ts';

/** Why Feishu gave none, or only a part, of something that a person sent. Each follows that thing's name. */
export const downloadWords = wording({
  zh: {
    needsScope: (scope: string) => `飞书应用缺少权限 ${scope}。请管理员在开发者后台的“权限管理”中开通，并发布新版本。`,
    notShared:
      '机器人没有阅读权限。请在文档右上角点“…” → “更多” → “添加文档应用”，选择这个机器人，或把文档分享给它所在的群，然后再发一次链接。',
    noApp: '这台机器没有配置飞书应用，读不到飞书文档。请导出后作为文件发送，或者直接粘贴内容。',
    gone: '它已被删除或撤回，或者链接不完整。',
    otherKind: '只能读取新版文档和知识库里的文档。表格、幻灯片等请导出后作为文件发送。',
    tooLarge: '飞书不允许机器人下载超过 100 MB 的文件。请压缩或拆分，或者放进项目目录后告诉我路径。',
    restricted: '飞书不允许机器人下载它：这是保密消息、外部群消息，或机器人进群之前的消息。请在单聊里发给我。',
    inForward: '飞书不让机器人从这条转发里下载。请把它们单独发给我。',
    documentCut: (limit: number) => `太长了，只读取了前 ${limit} 个段落、图片和单元格。`,
    embedded: (count: number) =>
      `有 ${count} 处内嵌内容（如电子表格、画板或附件）读不到。需要的话请截图或作为文件发送。`,
    forwardCut: (limit: number) => `只读取了前 ${limit} 条消息。`,
    unusable: (count: number) => `有 ${count} 条消息（如表情包或名片）读不到。`,
    undecodable: '无法解码这段录音。请重新录一次，或者打字。',
    noRecognition:
      '飞书拒绝了语音识别：免费版不提供这项功能，付费版可能是暂时超出了频率限制。请打字，或用输入法的语音输入。',
    voiceTooLong: (minutes: number) => `超过了 ${minutes} 分钟。请分成几段发送。`,
    noWords: '没有识别出文字。请重新录一次，或者打字。',
  },
  en: {
    needsScope: (scope) =>
      `The Feishu app lacks the scope ${scope}. Have an administrator grant it under Permissions & Scopes in the developer console, then publish a new version.`,
    notShared:
      'The bot may not read it. In the document, choose … → More → Add Applications and pick this bot, or share it with a group that the bot is in. Then send the link again.',
    noApp: 'This machine has no Feishu app to read it with. Export it and send the file, or paste its text.',
    gone: 'It has been deleted or recalled, or the link is incomplete.',
    otherKind: 'Only documents, also those in a wiki, can be read. Export a sheet or slides, and send the file.',
    tooLarge:
      'Feishu does not let a bot download a file over 100 MB. Compress or split it, or put it in the project and name its path.',
    restricted:
      'Feishu withholds it: the message is restricted, in an external group, or from before the bot joined. Send it in a direct chat.',
    inForward: 'Feishu would not give them out of the forward. Send them by themselves.',
    documentCut: (limit) =>
      `It is too long, so only its first ${limit} paragraphs, pictures and table cells were read.`,
    embedded: (count) =>
      `${plural(count, 'embedded item')}, such as a spreadsheet, whiteboard or file, could not be read. Send a screenshot or the file if it matters.`,
    forwardCut: (limit) => `Only its first ${limit} messages were read.`,
    unusable: (count) => `${count} of its messages, such as a sticker or a contact card, could not be read.`,
    undecodable: 'The recording could not be decoded. Record it again, or type it.',
    noRecognition:
      "Feishu refused to recognise it. The free plan has no speech recognition, and a paid one may be over its rate limit. Type it, or use your keyboard's dictation.",
    voiceTooLong: (minutes) => `It is over ${minutes} minutes long. Send it in parts.`,
    noWords: 'No words could be made out. Record it again, or type it.',
  },
});
