import { agentChoiceWords } from '../basics/agent.ts';
import { branchWords, discardButton } from '../branches.ts';
import {
  type Block,
  type Button,
  type Card,
  card,
  choice,
  command,
  facts,
  type Intent,
  mention,
  named,
  note,
  type Person,
  row,
  shortcut,
  text,
} from '../card.ts';
import { cancelButton, common, confirmation, excerpt } from '../common.ts';
import { shipButton } from '../ship/parts.ts';
import { shipWords } from '../ship/words.ts';
import { joined } from '../text.ts';
import type { Lang } from '../wording.ts';
import { scheduleWords } from './words.ts';

interface TimesView {
  zone: string;
  /** The next few times at which it is due. */
  times: number[];
  once: boolean;
}

/** What a card needs in order to name a schedule. */
interface Named {
  id: string;
  words: string;
  what: string;
  asker: Person;
}

export interface ScheduleView extends Named, TimesView {
  project: string;
  agent: string;
  mode: keyof typeof agentChoiceWords.zh.modes;
  fromAgent?: boolean;
}

export interface ListedView extends Omit<ScheduleView, 'times' | 'once'> {
  next?: number;
  paused?: keyof typeof scheduleWords.zh.pausedBy;
  failures: number;
  running: boolean;
}

type Timed = Named & { when: { zone: string } };

/** `2027-01-07 09:00 周四`: the same order and a 24-hour clock in both languages. */
function dateAndTime(lang: Lang, time: number, timeZone: string): string {
  const date = new Date(time);
  const numbers = date.toLocaleString('sv', { timeZone }).slice(0, 'yyyy-mm-dd hh:mm'.length);
  return `${numbers} ${date.toLocaleDateString(lang, { timeZone, weekday: 'short' })}`;
}

const summary = ({ words, what }: Pick<Named, 'words' | 'what'>): string => `${words} · ${excerpt(what, 120)}`;

const controlButton = (label: string, id: string, wish: string, list?: string): Button =>
  shortcut(label, { action: 'schedule-control', data: { id, wish, list } }, wish === 'delete' ? 'danger' : 'default');

const listButton = (lang: Lang): Button => shortcut(scheduleWords[lang].list, command('/schedule'));

export function whichTimeCard(
  lang: Lang,
  view: Omit<Named, 'id'> & { choices: (TimesView & { intent: Intent })[] },
): Card {
  const t = scheduleWords[lang];
  const rows = view.choices.map(({ times, zone, intent }) => {
    const lines = times.map((time) => dateAndTime(lang, time, zone));
    const clocks = new Set(lines.map((line) => line.split(' ')[1]));
    return { lines, intent, label: [...clocks].sort().join(', ') };
  });
  const differInTime = new Set(rows.map(({ label }) => label)).size === rows.length;
  return card('waiting', t.which, [
    text(t.whichHint(view.words)),
    note(excerpt(view.what, 120)),
    rows.map(({ label, lines, intent }) => choice(differInTime ? label : (lines[0] ?? label), intent)),
    cancelButton(lang),
  ]);
}

function details(lang: Lang, view: ScheduleView): Block[] {
  const t = scheduleWords[lang];
  return [
    text(view.what),
    facts([
      [t.when, view.once ? `${view.words} · ${t.onlyOnce}` : view.words],
      [t.zone, view.zone],
      [t.next, view.times.map((time) => dateAndTime(lang, time, view.zone)).join('\n')],
      [t.project, `${view.project} · ${view.agent}`],
      [t.mode, `${view.mode} · ${agentChoiceWords[lang].modes[view.mode]}`],
    ]),
  ];
}

export function previewCard(lang: Lang, view: ScheduleView & { onBranch: boolean }, confirm: Intent): Card {
  const t = scheduleWords[lang];
  return card('waiting', t.preview, [
    view.fromAgent && mention([view.asker], t.fromAgent),
    details(lang, view),
    note(view.onBranch ? t.onBranch : t.inFolder),
    confirmation(lang, confirm),
  ]);
}

export const createdCard = (lang: Lang, view: ScheduleView, by: Person): Card =>
  card('neutral', scheduleWords[lang].created, [
    details(lang, view),
    named([by], `→ ${common[lang].confirm}`),
    listButton(lang),
  ]);

function scheduleRow(lang: Lang, view: ListedView, list: string): Block {
  const t = scheduleWords[lang];
  const { id, next, paused, failures } = view;
  const state = [
    view.running && t.running,
    paused && t.pausedBy[paused],
    next !== undefined && t.nextAt(`${dateAndTime(lang, next, view.zone)} (${view.zone})`),
    next === undefined && !paused && !view.running && t.noNext,
    failures > 0 && !paused && t.failures(failures),
    view.project,
    view.mode,
  ];
  return row(
    `${summary(view)}\n${joined(state)}`,
    paused ? controlButton(t.resume, id, 'resume', list) : controlButton(t.pause, id, 'pause', list),
    controlButton(t.runNow, id, 'run', list),
    controlButton(t.delete, id, 'delete', list),
  );
}

export function listCard(
  lang: Lang,
  view: { key: string; schedules: ListedView[]; limit: number; deleted?: Named },
): Card {
  const t = scheduleWords[lang];
  const { key, schedules, deleted } = view;
  return card('neutral', t.list, [
    schedules.length === 0 && text(t.none),
    schedules.map((schedule) => scheduleRow(lang, schedule, key)),
    deleted && text(t.deleted(`${deleted.words} ${deleted.what}`)),
    note(t.howTo(view.limit)),
  ]);
}

export function missedCard(lang: Lang, schedule: Timed, first: number, runsLatest: boolean): Card {
  const t = scheduleWords[lang];
  const time = dateAndTime(lang, first, schedule.when.zone);
  return card('waiting', t.missed, [
    text(summary(schedule)),
    runsLatest ? text(t.missedEarlier(time)) : mention([schedule.asker], t.missedAll(time)),
    !runsLatest && controlButton(t.runNow, schedule.id, 'run'),
    listButton(lang),
  ]);
}

export function skippedCard(lang: Lang, schedule: Timed, due: number): Card {
  const t = scheduleWords[lang];
  const why = t.skippedWhy(dateAndTime(lang, due, schedule.when.zone));
  return card('neutral', t.skipped, [
    text(summary(schedule)),
    text(why),
    shortcut(common[lang].status, command('/runs')),
  ]);
}

export function notStartedCard(lang: Lang, schedule: Named, error: string): Card {
  const t = scheduleWords[lang];
  return card('failed', t.notStarted, [
    mention([schedule.asker]),
    text(summary(schedule)),
    text(error),
    controlButton(t.runNow, schedule.id, 'run'),
    listButton(lang),
  ]);
}

export function pausedCard(lang: Lang, schedule: Named, why: 'failures' | 'access'): Card {
  const t = scheduleWords[lang];
  return card('waiting', t.paused, [
    why === 'failures' && mention([schedule.asker]),
    text(summary(schedule)),
    text(t.pausedWhy[why]),
    controlButton(t.resume, schedule.id, 'resume'),
    controlButton(t.delete, schedule.id, 'delete'),
  ]);
}

export function keptCard(lang: Lang, schedule: Named, branch: { id: string; name: string; checkout: object }): Card {
  const t = scheduleWords[lang];
  return card('neutral', t.kept, [
    text(summary(schedule)),
    text(t.keptOn(branch.name)),
    shipButton(shipWords[lang].ship, branch.checkout),
    discardButton(branchWords[lang].discard, branch),
  ]);
}
