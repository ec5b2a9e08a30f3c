import type { Some } from "../../../model/group-by";
import type { Tally } from "../../../model/tally";
import type { Usual } from "../usual/durations";
import type { Blame } from "./blame";

export interface Slowdown {
  task: string;
  since: number;
  recent: Tally;
  usual: Usual;
  blames: Some<Blame>;
  /** Of the finding that it is part of already. */
  cause: string | undefined;
}
