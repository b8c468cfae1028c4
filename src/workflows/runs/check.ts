import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { excerpt } from '../../../cards/common.ts';
import {
  checkRemovedCard,
  checkSetCard,
  checkStatusCard,
  checkWords,
  noCheckCard,
  replaceCheckCard,
} from '../../../cards/runs/check.ts';
import { REPAIR } from '../../../cards/runs/run.ts';
import { runWords } from '../../../cards/runs/words.ts';
import { prompt } from '../../assets.ts';
import { cleanCommand, firstWord } from '../../chat/parse.ts';
import { action, type Context, type Workflow } from '../../chat/workflow.ts';
import { Project } from '../../projects/projects.ts';
import { lastWriter } from '../../runs/evidence.ts';
import { askedIn, runId } from '../../runs/run.ts';
import { anotherTurn, checkStep, isTurn, type Step } from '../../runs/step.ts';
import type { Needs } from '../needs.ts';

/** A file, what it must hold, and the check that this suggests. */
const SUGGESTIONS: [file: string, holds: RegExp, check: string][] = [
  ['package.json', /"test"\s*:\s*"(?!echo \\"Error: no test)/, 'npm test'],
  ['Cargo.toml', /^/, 'cargo test'],
  ['go.mod', /^/, 'go test ./...'],
  ['pyproject.toml', /pytest/, 'pytest'],
  ['pytest.ini', /^/, 'pytest'],
  ['pom.xml', /^/, 'mvn test'],
  ['gradlew', /^/, './gradlew test'],
  ['Makefile', /^test\s*:/m, 'make test'],
  ['Makefile', /^check\s*:/m, 'make check'],
];
const LOCK_FILES = { pnpm: 'pnpm-lock.yaml', yarn: 'yarn.lock' };

function suggestions(folder: string): string[] {
  const has = (file: string): boolean => statSync(join(folder, file), { throwIfNoEntry: false })?.isFile() ?? false;
  const manager = Object.entries(LOCK_FILES).find(([, lock]) => has(lock))?.[0] ?? 'npm';
  const found = SUGGESTIONS.filter(
    ([file, holds]) => has(file) && holds.test(readFileSync(join(folder, file), 'utf8')),
  );
  return [...new Set(found.map(([, , check]) => check.replace(/^npm/, manager)))];
}

/** Words that people put after `/check`, and that are no shell command. */
const WORDS = {
  run: /^(?:run|now|again|it|运行|执行|一下)?$/,
  status: /^(?:status|show|list|info|help|-h|--help|on|set|状态|查看|帮助|开启|设置)$/,
  off: /^(?:off|none|clear|remove|unset|disable|关闭|取消|删除)$/,
};

export function checkWorkflow({ runs }: Needs<'runs'>): Workflow {
  const checks = runs.register({ name: 'check' });

  /** `shown` is the check that the person has agreed to replace. */
  function set({ lang, reply }: Context, project: Project, line: string, shown?: string): void {
    const old = runs.checks.of(project);
    const asks = old !== undefined && old !== line && old !== shown;
    if (!asks) runs.checks.set(project, line);
    reply(asks ? replaceCheckCard(lang, project, old, line) : checkSetCard(lang, project.name, line));
  }

  function check(ctx: Context, args: string): void {
    const { lang, reply } = ctx;
    const line = cleanCommand(args).replace(/^set\s+(?=[^\s+-])/i, '');
    const { word, rest } = firstWord(line);
    const means = (name: keyof typeof WORDS): boolean => !rest && WORDS[name].test(word || line);
    if (!means('run') && !means('status') && !ctx.isOwner) throw checkWords.refusal((t) => t.ownersOnly);
    const checkout = ctx.checkout();
    const { project } = checkout;
    const current = runs.checks.of(project);
    if (!means('run') && !means('status') && !means('off')) {
      if (!/[a-z/[]/.test(word)) throw checkWords.refusal((t) => t.notCommand(excerpt(line)));
      set(ctx, project, line);
    } else if (!current) reply(noCheckCard(lang, project, suggestions(checkout.folder)));
    else if (means('off')) {
      reply(checkRemovedCard(lang, project, current));
      runs.checks.set(project, undefined);
    } else if (means('status')) {
      const last = runs.checks.lastResult(checkout);
      reply(checkStatusCard(lang, project.name, current, last && { ...last, agoMs: Date.now() - last.at }));
    } else checks.start({ ...askedIn(ctx), checkout, title: runWords[lang].check, steps: [checkStep(lang)] });
  }

  /** The agent that wrote last in the failed run repairs it, with the rights that it had. Otherwise the chat's does. */
  function repair(ctx: Context, id: string): void {
    if (runs.get(runId(ctx.id))) return;
    const found = runs.get(id);
    const failed = found?.chat === ctx.chat.id ? found : undefined;
    const checkout = failed?.checkout ?? ctx.checkout();
    const last = runs.checks.lastResult(checkout);
    if (!last || last.ok) throw checkWords.refusal((t) => t.noLongerFails);
    if (checks.open().some((other) => other.checkout.folder === checkout.folder && other.queue.some(isTurn)))
      throw checkWords.refusal((t) => t.repairing);
    const title = checkWords[ctx.lang].repair;
    const text = prompt('check-repair', { command: last.command, output: last.output });
    const writer = failed && lastWriter(failed);
    const turn: Step = writer ? anotherTurn(writer, title, text) : { type: 'advance_step', title, text };
    const repairer = writer || failed?.session ? failed : undefined;
    const { agent, session, worker, ceiling } = repairer ?? {};
    const steps = [turn, checkStep(ctx.lang)];
    checks.start({ ...askedIn(ctx), agent, session, worker, ceiling, checkout, title, steps });
  }

  return {
    commands: [{ name: '/check', role: 'member', group: 'runs', ...checkWords.help('check'), run: check }],
    actions: [
      action({
        name: 'set-check',
        role: 'owner',
        data: z.object({ project: Project, line: z.string(), old: z.string().optional() }),
        run: (ctx, { project, line, old }) => set(ctx, project, line, old),
      }),
      action({ name: REPAIR, role: 'member', data: z.string(), run: repair }),
    ],
  };
}
