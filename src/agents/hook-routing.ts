import { Refusal } from '../../cards/wording.ts';
import type { RouteCall } from '../route.ts';
import { digest } from '../store/store.ts';

/** How a hook names its session when it calls the control socket. `dir` is the driver's folder. */
export const sessionKey = (dir: string): string => digest(dir);

/** Fails a hook's call, which the hook then repeats until a driver takes it. */
export const tryAgain = (): Refusal => new Refusal(() => 'No driver has this session at the moment.');

/**
 * Finds the driver that a hook's call is for. Any caller may name any session, since it only learns a verdict or
 * raises a card: the agent acts on what its own hook is told, and on nothing else.
 */
export class HookRouter<Driver> {
  private readonly drivers = new Map<string, Driver>();

  /** The new driver gets its session's calls until it calls `release`. */
  add(dir: string, create: (release: () => void) => Driver): Driver {
    const key = sessionKey(dir);
    const driver: Driver = create(() => this.drivers.get(key) === driver && this.drivers.delete(key));
    this.drivers.set(key, driver);
    return driver;
  }

  driverOf({ query }: RouteCall): Driver {
    const driver = this.drivers.get(query.session ?? '');
    if (!driver) throw tryAgain();
    return driver;
  }
}
