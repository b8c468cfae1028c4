import { type Card, card, choice, command, shortcut, text } from '../card.ts';
import { type Lang, wording } from '../wording.ts';

export const gsdWords = wording({
  zh: {
    help: { gsd: ['查看 GSD 项目，或运行它的命令，如 /gsd:plan-phase 1', '[命令]'] },
    unknown: (name: string) => `GSD 没有 ${name} 这个命令`,
    didYouMean: '它没有被发送。你是不是想用下面的命令？',
    notSent: '它没有被发送。',
    commands: '全部命令',
  },
  en: {
    help: { gsd: ['Show the GSD project, or run a command such as /gsd:plan-phase 1', '[command]'] },
    unknown: (name) => `GSD has no command ${name}`,
    didYouMean: 'Nothing was sent. Did you mean one of these?',
    notSent: 'Nothing was sent.',
    commands: 'Commands',
  },
});

export function unknownCard(lang: Lang, name: string, matches: { name: string; args: string }[]): Card {
  const t = gsdWords[lang];
  return card(
    'waiting',
    t.unknown(name),
    [text(matches.length > 0 ? t.didYouMean : t.notSent)],
    [
      ...matches.map((match) => choice(match.name, command(`/gsd:${match.name}`, match.args), 'primary')),
      shortcut(t.commands, command('/gsd')),
    ],
  );
}
