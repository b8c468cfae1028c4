import { doctorWords, type Finding } from '../../../cards/doctor.ts';
import type { Lang, Phrase, Wording } from '../../../cards/wording.ts';

type DoctorWords = typeof doctorWords.zh;

/** Makes the findings about one thing, such as the disk or tmux. */
export type Findings<Words = DoctorWords> = Record<
  Finding['level'],
  (say: (t: Words, lang: Lang) => string, command?: string) => Finding
>;

export function findings<Words>(topic: Phrase, words: Wording<Words>): Findings<Words> {
  const at =
    (level: Finding['level']): Findings<Words>['ok'] =>
    (say, command) => ({ level, topic, say: (lang) => say(words[lang], lang), command });
  return { ok: at('ok'), warning: at('warning'), problem: at('problem') };
}

export const topic = (name: keyof DoctorWords['topics']): Findings =>
  findings((lang) => doctorWords[lang].topics[name], doctorWords);

/** A program has the same name in every language. */
export const program = (name: string): Findings => findings(() => name, doctorWords);
