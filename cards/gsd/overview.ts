import type { Parts } from '../card.ts';
import { type Card, card, code, command, note, shortcut, text } from '../card.ts';
import { excerpt } from '../common.ts';
import { sandboxOffer } from '../sandbox-offer.ts';
import { listed, STEP_MARKS } from '../text.ts';
import { type Lang, wording } from '../wording.ts';
import { gsdWords } from './commands.ts';
import { type OfferView, offerParts, openButton } from './follow-up.ts';

const words = wording({
  zh: {
    notStarted:
      '这个项目还没有 GSD 计划。新建项目会先问你几个问题，然后写出需求和路线图；已有代码的话，可以先分析代码。',
    totals: (phases: string, plans: string) => `阶段 ${phases} · 计划 ${plans}`,
    phase: (number: string) => `阶段 ${number}`,
    plans: (count: string) => `计划 ${count}`,
    goal: (goal: string) => `当前目标：${goal}`,
    toolFailed: 'GSD 的工具出错了，上面的数字是直接从 .planning/ 里数出来的：',
    roadmap: '路线图',
    mode: '换模式',
  },
  en: {
    notStarted:
      'This project has no GSD plan yet. A new project starts with a few questions, then writes requirements and a roadmap. If there is code already, map it first.',
    totals: (phases, plans) => `Phases ${phases} · Plans ${plans}`,
    phase: (number) => `Phase ${number}`,
    plans: (count) => `plans ${count}`,
    goal: (goal) => `Current goal: ${goal}`,
    toolFailed: "GSD's tool failed, so this was counted from the files in .planning/:",
    roadmap: 'Roadmap',
    mode: 'Mode',
  },
});

export interface PhaseView {
  number: string;
  name: string;
  goal?: string;
  plans: number;
  plansDone: number;
  discussed: boolean;
  complete: boolean;
}

export interface OverviewView {
  project: { name: string; path: string };
  started: boolean;
  hasRoadmap: boolean;
  position: string[];
  phases: PhaseView[];
  /** Why GSD's tool could not count them. */
  error?: string;
  offers: OfferView[];
}

const CELLS = 10;

/** Every phase weighs the same, so that one finished phase of five is not 100% while the rest have no plans. */
function bar(phases: PhaseView[]): string {
  const share = ({ complete, plans, plansDone }: PhaseView): number =>
    complete ? 1 : Math.min(1, plansDone / (plans || 1));
  const done = phases.reduce((sum, phase) => sum + share(phase), 0) / phases.length;
  const full = Math.floor(done * CELLS);
  return `${'▰'.repeat(full)}${'▱'.repeat(CELLS - full)} ${Math.floor(done * 100)}%`;
}

function phaseBlocks(lang: Lang, phases: PhaseView[]): Parts {
  const t = words[lang];
  if (phases.length === 0) return [];
  const current = phases.find(({ complete }) => !complete);
  const sum = (field: 'plans' | 'plansDone'): number => phases.reduce((total, phase) => total + phase[field], 0);
  const complete = phases.filter((phase) => phase.complete).length;
  const lines = phases.map((phase) => {
    const unfinished = phase === current ? 'active' : 'pending';
    const mark = STEP_MARKS[phase.complete ? 'done' : unfinished];
    const plans = phase.plans > 0 ? ` · ${t.plans(`${phase.plansDone}/${phase.plans}`)}` : '';
    return `${mark} ${t.phase(phase.number)} ${excerpt(phase.name)}${plans}`;
  });
  return [
    text(`${bar(phases)}\n${t.totals(`${complete}/${phases.length}`, `${sum('plansDone')}/${sum('plans')}`)}`),
    text(listed(lang, lines)),
    current?.goal && text(t.goal(excerpt(current.goal, 200))),
  ];
}

export function overviewCard(lang: Lang, view: OverviewView, offersSandbox: boolean): Card {
  const t = words[lang];
  const { project, phases, error, position } = view;
  return card('neutral', `GSD · ${project.name}`, [
    !view.started && text(t.notStarted),
    phaseBlocks(lang, phases),
    error && [note(t.toolFailed), code(error.slice(-1500))],
    position.length > 0 && note(listed(lang, position)),
    offerParts(lang, project.path, view.offers),
    offersSandbox && sandboxOffer(lang, shortcut(t.mode, command('/mode'))),
    view.hasRoadmap && openButton(t.roadmap, project.path, '.planning/ROADMAP.md'),
    shortcut(gsdWords[lang].commands, command('/gsd', 'commands')),
  ]);
}
