const FIRST_GAP_MS = 1000;

/**
 * Decides when a card is redrawn, since every edit counts against a quota: after a change at gaps of 1, 2, 4 …
 * seconds up to the longest, and once per longest gap in any case, so that the time on it stays true.
 */
export class Pacer {
  private gap = FIRST_GAP_MS;
  private drawnAt = 0;
  private timer?: NodeJS.Timeout;
  private changed = false;

  constructor(
    private readonly draw: () => void,
    /** `Infinity` while nothing on the card moves by itself. */
    private readonly longestGap: () => number,
  ) {}

  /** For a change of state. */
  now(): void {
    this.changed = false;
    this.drawnAt = Date.now();
    this.schedule(this.longestGap());
    this.draw();
  }

  /** For any other change. */
  soon(): void {
    if (this.changed) return;
    this.changed = true;
    this.schedule(Math.min(this.gap, this.longestGap()));
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private schedule(gap: number): void {
    this.stop();
    if (gap === Number.POSITIVE_INFINITY) return;
    const due = (): void => {
      if (this.changed) this.gap *= 2;
      this.now();
    };
    this.timer = setTimeout(due, this.drawnAt + gap - Date.now()).unref();
  }
}
