import { fieldsSchema } from "../../lib/features/config";
import { httpSchema } from "../../lib/features/http-tasks/model";
import { fieldsOf, fieldTable, undescribed, type Field } from "./fields";
import { blocks, byTopic, code, linkTo, table, type Page } from "./markdown";

const INTRODUCTION = `# Config reference

Every key of \`signalbox.config.ts\`. [The config](../config.md) has an example. A duration is \`"250ms"\`, \`"30s"\`, \`"10m"\`,
\`"2h"\`, \`"7d"\` or a number of milliseconds. A map is an object whose keys are names that you choose. A nested key that is
marked "required" is needed only if you give the object around it.`;

const TOPICS = {
  Jobs: "tasks queues pools maxRunning messages",
  "Nodes and storage": "setup lease shutdownGrace connections workerMemoryMb retention publicUrl",
  "Database rules": "rules sync",
  "Reports and schedules": "reports savedReports schedules calendars deliveries",
  Monitoring: "stuckAfter findings alerts checkIns events",
  "The console": "environment release redact reveal",
};

/** A key's own fields. Those of `http` are checked by its feature, apart from the task's schema. */
function keysWithin({ schema }: Field): Field[] {
  return fieldsOf(schema).flatMap((field) =>
    field.name === "http" ? [field, ...fieldsOf(httpSchema, undefined, "http")] : field,
  );
}

function topicText([topic, keys]: [string, Field[]]): string {
  const nested = keys.filter((key) => keysWithin(key).length > 0);
  const each = (type: string): string => (/^(list|map)/.test(type) ? `A ${type}, each with these keys:` : "");
  return blocks(
    `## ${topic}`,
    fieldTable(
      "Key",
      keys.filter((key) => !nested.includes(key)),
    ),
    ...nested.map((key) =>
      blocks(`### ${code(key.name)}`, key.meaning, each(key.type), fieldTable("Key", keysWithin(key))),
    ),
  );
}

export function configPage(): Page {
  const keys = fieldsOf(fieldsSchema).filter(({ name }) => name in fieldsSchema.shape);
  const topics = byTopic(TOPICS, keys, ({ name }) => name);
  const contents = topics.map(([topic, own]) => [
    linkTo(topic),
    own.map((key) => linkTo(keysWithin(key).length > 0 ? key.name : topic, code(key.name))).join(", "),
  ]);
  return {
    text: blocks(INTRODUCTION, table(["Topic", "Keys"], contents), ...topics.map(topicText)),
    undescribed: undescribed([...keys, ...keys.flatMap(keysWithin)]),
  };
}
