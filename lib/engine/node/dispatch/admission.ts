import { monotonic } from "../../../runtime/clock";
import type { ClaimReport } from "../../store";
import type { Lane } from "./lane";
import type { Allowance } from "./plan";

type Limit = Lane["limits"][number];

/** How soon a limit that was full is read again, and so how soon a place freed on another node is noticed. */
export const REST_MS = 100;

/**
 * The room under each limit, as the last claim reported it, with the places that this node has freed since. Dispatch
 * plans by it. The claim itself counts again, so a wrong figure here costs a round and never breaks a limit.
 */
export class Admission {
  private readonly known = new Map<string, { room: number; restsUntil: number }>();

  roomUnder({ id, max }: Limit): number {
    return this.known.get(id)?.room ?? max;
  }

  room({ limits, keys }: Lane): number {
    return limits.reduce((least, limit) => Math.min(least, this.roomUnder(limit)), keys?.open ?? Infinity);
  }

  /** Until when the limits that are full among these are not worth reading. Undefined if none is full. */
  fullUntil(limits: readonly Limit[]): number | undefined {
    const full = limits.filter((limit) => this.roomUnder(limit) <= 0);
    return full.length > 0
      ? Math.max(...full.map(({ id }) => this.known.get(id)?.restsUntil ?? 0))
      : undefined;
  }

  /** With no room in the report, their lock was busy. */
  heard(limits: readonly Limit[], report: ClaimReport | undefined): void {
    limits.forEach(({ id }, at) => {
      const room = (report?.room?.[at] ?? 0) - (report?.spent[at] ?? 0);
      const restMs = Math.max(1, Math.min(REST_MS, report?.freesInMs?.[at] ?? REST_MS));
      this.known.set(id, { room, restsUntil: monotonic() + restMs });
    });
  }

  freed(limits: readonly Limit[], jobs: number): void {
    for (const { id, max, per } of limits) {
      const known = this.known.get(id);
      if (known && per === undefined) known.room = Math.min(max, known.room + jobs);
    }
  }

  forget(): void {
    this.known.clear();
  }

  /** For one round's plans, which spend from it. */
  allowance(): Allowance {
    const spent = new Map<string, number>();
    const left = (id: string, room: number): number => room - (spent.get(id) ?? 0);
    return {
      room: ({ id, limits, keys }) =>
        limits.reduce(
          (least, limit) => Math.min(least, left(limit.id, this.roomUnder(limit))),
          keys ? left(id, keys.open) : Infinity,
        ),
      spend(lane, count): void {
        for (const { id } of [lane, ...lane.limits]) spent.set(id, (spent.get(id) ?? 0) + count);
      },
    };
  }
}
