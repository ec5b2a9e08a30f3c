import { BEFORE_ALL_KEYS, type NamedKey, type NamedKeys, type RatedNews, type WaitingKey } from "../../store";
import { Timetable } from "./timetable";

/** How soon a key is looked at again when nothing says how long it will be shut. That doubles, up to the second figure. */
const FIRST_REST_MS = 100;
const LONGEST_REST_MS = 1000;
/** A claim is told of this many more keys than it wants jobs, or of more after one that found many shut. */
const SPARE_KEYS = 8;
const MOST_SPARE_KEYS = 1000;
/** Keys to a page of a survey. */
export const SURVEY_PAGE = 1000;
/** Arrivals tell of every key, but for rows that were replicated or restored. So surveys are rare, and rarer among many. */
const SURVEY_EVERY_MS = 10_000;
const SURVEY_MS_PER_KEY = 5;

interface KeyState {
  key: string;
  /** At which it may have ready jobs, the most urgent first. */
  priorities: number[];
  /** Unset while it may be open. */
  rest?: { until: number; forWindow: boolean };
  restMs: number;
}

/**
 * The keys of a lane whose task has a rate limit on each. A key that has used its starts rests until its window has
 * room, so a claim looks at no key that has to wait. The claim counts again, so a wrong belief here breaks no limit.
 * Times are on the monotonic clock.
 */
export class RatedKeys {
  private readonly keys = new Map<string, KeyState>();
  /** By most urgent priority, in the order of their turns. */
  private readonly open = new Map<number, Set<KeyState>>();
  private readonly resting = new Timetable<KeyState>();
  private spare = SPARE_KEYS;
  /** Where the survey of the lane's keys has got to, while one is under way. */
  private surveyed: WaitingKey | undefined = BEFORE_ALL_KEYS;
  private surveyAt = Infinity;
  private mustSurvey = false;

  constructor(readonly rate: { max: number; per: number }) {}

  /** Of the key whose turn is next. */
  get priority(): number | undefined {
    let best: number | undefined;
    for (const priority of this.open.keys()) best = Math.min(priority, best ?? priority);
    return best;
  }

  /** When a resting key is next worth a look. */
  get nextAt(): number {
    return this.resting.nextAt;
  }

  /** At most how many jobs could start at the next priority, with `limit` at once for each key. */
  room(limit: number | null): number {
    const keys = this.open.get(this.priority ?? NaN)?.size ?? 0;
    return Math.max(keys * Math.min(this.rate.max, limit ?? Infinity), this.surveyed ? 1 : 0);
  }

  /** These keys have ready jobs at this priority. */
  see(priority: number, keys: readonly string[]): void {
    for (const key of keys) {
      this.add({ priority, key });
      this.wake(key);
    }
  }

  /** A job of this key has arrived or ended, which does not move its window. */
  wake(key: string): void {
    const state = this.keys.get(key);
    if (state?.rest && !state.rest.forWindow) this.reopen(state);
  }

  /** Some arrivals have been missed. */
  surveyAgain(): void {
    this.mustSurvey = true;
  }

  /** Where the next page of a survey begins, if one is due. */
  nextPage(now: number): WaitingKey | undefined {
    if (!this.surveyed && (this.mustSurvey || now >= this.surveyAt))
      [this.surveyed, this.mustSurvey] = [BEFORE_ALL_KEYS, false];
    return this.surveyed;
  }

  notePage(page: readonly WaitingKey[], now: number): void {
    for (const each of page) this.add(each);
    this.surveyed = page[SURVEY_PAGE - 1];
    this.surveyAt = now + Math.max(SURVEY_EVERY_MS, SURVEY_MS_PER_KEY * this.keys.size);
  }

  /** What to tell a claim that wants this many jobs. */
  name(count: number, now: number): NamedKeys {
    this.reopenDue(now);
    const { priority = 0 } = this;
    const names: string[] = [];
    for (const { key } of this.open.get(priority) ?? []) if (names.push(key) >= count + this.spare) break;
    return { ...this.rate, priority, names };
  }

  note({ priority, named, keyOf }: RatedNews, now: number): void {
    const taken = new Map<string, number>();
    for (const key of Object.values(keyOf)) taken.set(key, (taken.get(key) ?? 0) + 1);
    for (const news of named) this.noteKey(news, priority, taken.get(news.key) ?? 0, now);
    const shut = named.filter(({ waits, starts, places }) => !waits || Math.min(starts, places ?? 1) <= 0);
    this.spare = Math.min(MOST_SPARE_KEYS, SPARE_KEYS + 2 * shut.length);
    this.reopenDue(now);
  }

  private noteKey(news: NamedKey, priority: number, taken: number, now: number): void {
    const { key, waits, starts, places, freesInMs, unsettled } = news;
    const state = this.keys.get(key);
    if (!state) return;
    const isOpen = waits && taken < Math.min(starts, places ?? Infinity);
    if (isOpen && taken === 0) return;
    this.close(state);
    if (taken > 0) state.restMs = FIRST_REST_MS;
    if (!waits) state.priorities = state.priorities.filter((each) => each !== priority);
    if (state.priorities.length === 0) return void this.keys.delete(key);
    if (isOpen || !waits) return this.reopen(state);

    const isSpent = taken >= starts;
    // A start that is not settled may yet be given back.
    const forWindow = isSpent && taken === 0 && !unsettled;
    const ms = Math.min(
      isSpent ? (freesInMs ?? this.rate.per) : Infinity,
      forWindow ? Infinity : state.restMs,
    );
    if (!forWindow) state.restMs = Math.min(LONGEST_REST_MS, 2 * state.restMs);
    state.rest = { until: now + ms, forWindow };
    this.resting.add(state.rest.until, state);
  }

  private add({ priority, key }: WaitingKey): void {
    const state = this.keys.get(key) ?? { key, priorities: [], restMs: FIRST_REST_MS };
    if (state.priorities.includes(priority)) return;
    this.keys.set(key, state);
    this.close(state);
    state.priorities = [...state.priorities, priority].sort((a, b) => a - b);
    if (!state.rest) this.reopen(state);
  }

  private reopenDue(now: number): void {
    // One that was woken early may be resting again, until later.
    for (const state of this.resting.takeDue(now))
      if (state.rest && state.rest.until <= now) this.reopen(state);
  }

  private reopen(state: KeyState): void {
    const [priority = 0] = state.priorities;
    state.rest = undefined;
    this.open.set(priority, (this.open.get(priority) ?? new Set<KeyState>()).add(state));
  }

  private close(state: KeyState): void {
    const [priority = 0] = state.priorities;
    const others = this.open.get(priority);
    if (others?.delete(state) && others.size === 0) this.open.delete(priority);
  }
}
