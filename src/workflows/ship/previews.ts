import { shortcut } from '../../../cards/card.ts';
import { runWords } from '../../../cards/runs/words.ts';
import { withSecretFilesButton } from '../../../cards/ship/parts.ts';
import { shipWords } from '../../../cards/ship/words.ts';
import { TakenBack } from '../../chat/take-back.ts';
import type { Checkout } from '../../projects/checkout.ts';
import type { PullRequest } from '../../projects/forges/forge.ts';
import { openForge } from '../../projects/forges/index.ts';
import { type Contents, findContents } from '../../projects/shipping/contents.ts';
import { findPlaces, Repository } from '../../projects/shipping/repository.ts';
import { findRoute, type ShipRoute } from '../../projects/shipping/route.ts';
import { captureWork, isMidMerge, type Work } from '../../projects/shipping/work.ts';
import type { RunsOf } from '../../runs/kind.ts';
import { checkStep } from '../../runs/step.ts';
import type { Needs } from '../needs.ts';
import { withoutCredit } from './describe.ts';
import type { DrafterDependencies } from './drafter.ts';
import { draftFor } from './drafter.ts';
import type { Follower } from './follower.ts';
import type { Preview, ShipCheck, ShipDraft, Shipment } from './shipment.ts';

export interface PreviewDependencies extends DrafterDependencies, Needs<'config' | 'runs' | 'secrets'> {
  follower: Pick<Follower, 'draftedBody'>;
}

/** Finds out all that a preview shows. It changes no file and no branch, and can be repeated after a crash. */
export class Previews {
  private readonly checks: RunsOf<void>;

  constructor(private readonly deps: PreviewDependencies) {
    this.checks = deps.runs.register({ name: 'ship-check' });
  }

  async prepare(shipment: Shipment, signal: AbortSignal): Promise<Preview> {
    const { branches, config, secrets } = this.deps;
    const { chat, checkout, withSecretFiles } = shipment;
    const branch = branches.at(checkout.folder);
    const places = await findPlaces(config, checkout, branch);
    const repository = new Repository(config, places);
    if (await isMidMerge(repository)) {
      throw shipWords.refusal(
        (t) => t.midMerge,
        (t) => [shortcut(t.resolve, { action: 'ship-finish-merge', data: checkout }, 'primary')],
      );
    }
    const route = await findRoute(config, places, branch);
    const contentsOf = (work: Work): Promise<Contents> =>
      findContents(repository, route, work, (text) => secrets.hide(text, chat) !== text);
    const login = route.remote?.login;
    const before = await captureWork(repository, withSecretFiles);
    const [contents, pull] = await Promise.all([
      contentsOf(before),
      login && openForge(config, login).find(route.branch),
    ]);
    if (contents.files.length === 0 && !pull) throw nothingToShip(checkout, route, before);
    if (contents.isBehind) {
      throw shipWords.refusal(
        (t) => t.behind,
        (t) => [shortcut(t.resolve, { action: 'ship-catch-up', data: { checkout, places, route } }, 'primary')],
      );
    }

    const [check, drafted] = await Promise.all([
      this.check(shipment, signal),
      shipment.written ?? draftFor(this.deps, { shipment, route, contents }, signal),
    ]);
    const draft = secrets.hide(pull && !shipment.written ? this.forUpdate(drafted, pull) : drafted, chat);
    const work = await captureWork(repository, withSecretFiles);
    const preview = { places, route, work, contents, check, draft, updates: pull?.number };
    if (work.head === before.head && work.tree === before.tree) return preview;
    return { ...preview, contents: await contentsOf(work), check: check && { ...check, outdated: true } };
  }

  /** An open pull request keeps its title, and its description too unless that is still an earlier draft. */
  private forUpdate(draft: ShipDraft, pull: PullRequest): ShipDraft {
    const body = withoutCredit(pull.body);
    const isDraft = body === this.deps.follower.draftedBody(pull);
    if (isDraft && draft.by === 'agent') return { ...draft, title: pull.title };
    return { ...draft, title: pull.title, body, by: isDraft ? 'agent' : 'person' };
  }

  private async check(shipment: Shipment, signal: AbortSignal): Promise<ShipCheck | undefined> {
    const { chats, runs } = this.deps;
    const { id, chat, checkout, asker, replyTo } = shipment;
    if (!runs.checks.of(checkout.project)) return undefined;
    signal.throwIfAborted();
    const { lang } = chats.get(chat);
    const started = this.checks.start({
      cause: `${id}/check`,
      title: runWords[lang].check,
      chat,
      checkout,
      asker,
      replyTo,
      hidden: true,
      silent: true,
      steps: [checkStep(lang)],
    });
    signal.addEventListener('abort', () => void runs.cancel(started.id));
    await runs.archived(started.id);
    const run = runs.get(started.id);
    if (run?.phase.state !== 'completed') throw new TakenBack();
    const last = run.log.at(-1);
    return last?.script && { command: last.script.command, passed: !last.fault, output: last.text };
  }
}

function nothingToShip(checkout: Checkout, { base }: ShipRoute, { secretFiles, submodules }: Work): Error {
  if (secretFiles.length === 0 && submodules.length > 0) {
    return shipWords.refusal((t) => t.onlySubmodules(submodules.join(', ')));
  }
  if (secretFiles.length === 0) return shipWords.refusal((t) => t.nothing(base));
  return shipWords.refusal(
    (t) => t.onlySecretFiles(secretFiles.join(', ')),
    (t) => [withSecretFilesButton(t.include, checkout)],
  );
}
