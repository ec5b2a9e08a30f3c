import type { Destination } from "../../../destinations/model";
import type { Format } from "../../../model/rows";
import type { ForEach } from "../model/input";

/** What a console asks of a worker. It holds no secret of the destination. */
export interface TestOrder {
  to: string;
  row: number | undefined;
  dueAt: string;
  scheduledFor: string;
  messageId: string;
  name: string;
  timezone: string;
  task: string;
  /** JSON text. */
  params: string;
  format: Format;
  skipEmpty: boolean;
  forEach: ForEach | null;
  destination: Destination;
  signed: boolean;
}
