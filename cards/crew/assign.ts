import { type Card, card, choice, code, form, type Intent, note, type Option, row, text } from '../card.ts';
import { cancelButton, common, excerpt, listUnder } from '../common.ts';
import { joined, listed } from '../text.ts';
import type { Lang } from '../wording.ts';
import { type CrewRole, type CrewTopic, crewWords, type Pipeline } from './words.ts';

export interface SeatView {
  role: CrewRole;
  agent: string;
  title: string;
  named: boolean;
  builds: boolean;
  /** The title of the agent that it stands in for. */
  standsInFor?: string;
}

export function standIns(lang: Lang, seats: SeatView[]): string {
  const lines = seats.map(({ standsInFor, title }) => standsInFor && crewWords[lang].standIn(standsInFor, title));
  return joined([...new Set(lines)], '\n');
}

export function assignedCard(lang: Lang, seat: SeatView, weight: 'light' | 'heavy', topic?: CrewTopic): Card {
  const t = crewWords[lang];
  const byTopic = topic ? t.topics[topic] : t.noTopic;
  const reason = seat.named ? t.named : byTopic;
  return card('neutral', t.assigned(seat.title), [text(standIns(lang, [seat]) || t.because(reason)), note(t[weight])]);
}

export interface ProposalView {
  title: string;
  project: string;
  pipeline: Pipeline;
  seats: SeatView[];
  agents: Option[];
  confirm: Intent;
  others: { pipeline: Pipeline; roles: CrewRole[]; intent: Intent }[];
}

export function proposalCard(lang: Lang, view: ProposalView): Card {
  const t = crewWords[lang];
  const { seats, agents } = view;
  const chain = (roles: CrewRole[]): string => roles.map((role) => t.roles[role]).join(' → ');
  const stages = seats.map(({ role, title, builds, named }, at) =>
    joined([`${at + 1}. ${t.roles[role]}`, title, builds ? t.writes : t.readsOnly, named && t.named]),
  );
  const fields = seats.map(
    ({ role, agent }) =>
      ({ kind: 'select', name: role, label: t.roles[role], options: agents, initial: agent }) as const,
  );
  const confirm = choice(common[lang].confirm, view.confirm, 'primary');
  const missing = standIns(lang, seats);
  return card('waiting', `${t.proposal}: ${chain(seats.map(({ role }) => role))}`, [
    text(excerpt(view.title, 300)),
    text([t.whyPipeline[view.pipeline], ...stages].join('\n')),
    missing && text(missing),
    note(t.confirmHint(view.project)),
    agents.length > 1 && form(fields, confirm),
    view.others.map(({ pipeline, roles, intent }) =>
      row(t.otherPipeline(chain(roles)), choice(t.pipelines[pipeline], intent)),
    ),
    agents.length === 1 && confirm,
    cancelButton(lang),
  ]);
}

export interface CountedFile {
  path: string;
  lines: number;
}

export function linesCard(lang: Lang, path: string, files: CountedFile[]): Card {
  const t = crewWords[lang].lookup;
  const total = files.reduce((sum, { lines }) => sum + lines, 0);
  const longest = files
    .toSorted((a, b) => b.lines - a.lines)
    .map((file) => `${String(file.lines).padStart(6)} ${file.path}`);
  const title = files.length > 0 ? t.lines(total, files.length) : t.noText(path);
  return card('done', title, [files.length > 0 && code(listed(lang, longest)), note(t.direct)]);
}

export function existsCard(lang: Lang, path: string, exists: boolean, elsewhere: string[]): Card {
  const t = crewWords[lang].lookup;
  const alike = listUnder(lang, text(t.elsewhere), elsewhere);
  return card('done', exists ? t.exists(path) : t.absent(path), [alike, note(t.direct)]);
}
