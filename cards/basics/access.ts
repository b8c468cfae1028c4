import type { Block } from '../card.ts';
import { type Card, card, named, note, type Person, text } from '../card.ts';
import { common } from '../common.ts';
import { type Lang, wording } from '../wording.ts';

export const accessWords = wording({
  zh: {
    help: {
      pair: ['用启动时显示的配对码成为管理员', '<配对码>'],
      allow: ['允许某人使用', '@某人'],
      revoke: ['取消某人的权限', '@某人'],
    },
    strangerTitle: '你还没有使用权限',
    askOwner: '是管理员，请让对方发送 /allow @你。',
    noOwner: '还没有管理员。运行 larkmux 的人可以在启动信息里找到配对码，发送 /pair <配对码> 即可。',
    paired: '已经有管理员了，配对码不再有效。请让管理员发送 /allow @你。',
    locked: '输错次数太多，配对已锁定。重启 larkmux 可以获得新的配对码。',
    whichCode: '请发送 /pair <配对码>。配对码在 larkmux 的启动信息里。',
    wrongCode: (left: number) => `配对码不对，还可以再试 ${left} 次。`,
    pairedTitle: '配对成功，你是管理员了',
    welcome: '现在可以直接给我派活了。用 /project 选择项目，用 /allow @某人 邀请同事。',
    ownerStays: '不能在聊天里移除管理员。请修改 LARKMUX_OWNERS，或状态目录中的 access.json，然后重启。',
    people: '可以使用的人',
    notListed: '你指定的人里，有人本来就不在名单上。请核对上面的名单。',
    nameSomeone: (verb: string) =>
      `请在命令后面 @ 对方，例如：/${verb} @张三。没法 @ 的时候，写对方的飞书 open id（ou_…）。`,
    done: { allow: '已允许', revoke: '已取消权限' },
    owners: '（管理员）',
    members: '（成员）',
  },
  en: {
    help: {
      pair: ['Become the owner, with the code shown at start-up', '<code>'],
      allow: ['Let someone work here', '@someone'],
      revoke: ['Take that back', '@someone'],
    },
    strangerTitle: 'You are not allowed yet',
    askOwner: 'can let you in with /allow @you.',
    noOwner: 'There is no owner yet. Whoever runs larkmux sees a pairing code at start-up, and sends /pair <code>.',
    paired: 'There is an owner already, so the code no longer works. Ask them to send /allow @you.',
    locked: 'Too many wrong codes. Restart larkmux to get a new one.',
    whichCode: 'Send /pair <code>, with the code that larkmux printed when it started.',
    wrongCode: (left) => `That is not the code. Tries left: ${left}.`,
    pairedTitle: 'Paired: you are the owner',
    welcome: 'You can give me work now. Choose a project with /project, and let others in with /allow @someone.',
    ownerStays:
      'An owner cannot be removed from the chat. Change LARKMUX_OWNERS, or access.json in the state folder, and restart.',
    people: 'Who may work here',
    notListed: 'Someone you named was not on the list. Check who is still on it.',
    nameSomeone: (verb) =>
      `Mention the person after the command: /${verb} @Sam. Where you cannot, give their Feishu open id (ou_…).`,
    done: { allow: 'Allowed', revoke: 'Revoked' },
    owners: '(owners)',
    members: '(members)',
  },
});

export function strangerCard(lang: Lang, owners: Person[]): Card {
  const t = accessWords[lang];
  return card('neutral', t.strangerTitle, [owners.length > 0 ? named(owners, t.askOwner) : text(t.noOwner)]);
}

export function peopleCard(
  lang: Lang,
  view: { title: string; hint?: string; owners: Person[]; members: Person[] },
): Card {
  const t = accessWords[lang];
  const line = (people: Person[], label: string): Block =>
    people.length > 0 ? named(people, label) : text(`${common[lang].none} ${label}`);
  return card(view.hint ? 'neutral' : 'done', view.title, [
    line(view.owners, t.owners),
    line(view.members, t.members),
    view.hint && note(view.hint),
  ]);
}
