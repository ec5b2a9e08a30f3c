import { expect, test } from "vitest";
import { foldedColumns, type ColumnLayout } from "./fold-columns";

const COLUMNS: (ColumnLayout & { name: string })[] = [
  { name: "job", minWidth: 200 },
  { name: "state", width: 100, phone: "unlabelled" },
  { name: "queue", width: 100, phone: "hidden" },
  { name: "took", width: 100 },
  { name: "attempts", width: 100 },
  { name: "actions", width: 100, actions: true },
];

test.each([
  [700, []],
  [699, ["queue"]],
  [599, ["queue", "attempts"]],
  [400, ["queue", "attempts", "took"]],
  [10, ["queue", "attempts", "took", "state"]],
])("in %i px it folds %j", (room, names) => {
  expect([...foldedColumns(COLUMNS, room)].map(({ name }) => name)).toEqual(names);
});
