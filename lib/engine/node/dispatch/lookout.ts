import type postgres from "postgres";
import { byIndex } from "../../../../db/by-index";
import type { Sql } from "../../../../db/connection";
import { monotonic } from "../../../runtime/clock";
import { restAfter } from "../../../runtime/time-share";
import { arrivalsSince, scanLanes, type SeenLane, type Sighting } from "../../store";
import type { LaneView } from "./lane-view";

export type Arrivals = Sighting & { complete: boolean };

const SCAN_EVERY_MS = 5000;
/** Under an old transaction a scan reads every dead row, so it is held to a small share of the time. */
const SCAN_SHARE = 0.005;

/** Keeps a view up with the jobs that become ready. */
export class Lookout {
  /** On the monotonic clock. */
  lookedAt = -Infinity;
  /** Only a scan can tell what is ready: at the start, and after a fault, since the database may then be another. */
  isLost = true;
  /** Whether jobs may have become ready since the last look. */
  hasNews = false;
  private snapshot = "";
  private scanAt = 0;
  /** What the last scan in the background found, until the view has it. */
  private scanned: SeenLane[] = [];

  constructor(
    private readonly sql: Sql,
    private readonly view: LaneView,
  ) {}

  async look(): Promise<void> {
    if (!this.isLost) this.endLook((await byIndex(this.sql, this.beginLook()))[0]);
    if (!this.isLost) return;
    this.forgetNews();
    const { lanes, snapshot } = await this.scan();
    this.view.missedArrivals();
    this.view.see(lanes, { arrived: false });
    [this.snapshot, this.isLost] = [snapshot, false];
  }

  /**
   * The statement of a look, to send with others. Pass its row to `endLook`. Two looks that overlap count some jobs
   * twice, and miss none.
   */
  beginLook(): postgres.PendingQuery<[Arrivals]> {
    this.forgetNews();
    return arrivalsSince(this.sql, this.snapshot, this.view.ratedTasks);
  }

  endLook({ lanes, snapshot, complete }: Arrivals): void {
    this.view.see(lanes, { arrived: true });
    this.snapshot = snapshot;
    this.isLost ||= !complete;
  }

  /**
   * Replication and restores add rows that bear another server's transactions. So now and then it reads every lane's
   * head too, and no round waits for that.
   */
  scanNowAndThen(onScanned: () => void): void {
    this.view.see(this.scanned.splice(0), { arrived: false });
    if (this.isLost || monotonic() < this.scanAt) return;
    this.scanAt = Infinity;
    this.scan().then(
      ({ lanes }) => (this.scanned = lanes).length > 0 && onScanned(),
      () => (this.isLost = true),
    );
  }

  /** Before a look is sent, so that a notification which comes meanwhile still counts. */
  private forgetNews(): void {
    this.hasNews = false;
    this.lookedAt = monotonic();
  }

  private async scan(): Promise<Sighting> {
    const sentAt = monotonic();
    const sighting = await scanLanes(this.sql);
    this.scanAt = monotonic() + Math.max(SCAN_EVERY_MS, restAfter(sentAt, SCAN_SHARE));
    return sighting;
  }
}
