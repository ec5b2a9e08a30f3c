import { features } from "../../lib/features";
import { pageShape } from "../../lib/model/api/common";
import { loadParts } from "../../lib/runtime/feature";
import { namedSchemas } from "../../lib/server/openapi/document";
import type { Route } from "../../lib/server/route";
import { loadRoutes } from "../../lib/server/routes";
import { fieldsOf, fieldTable, typeOf, undescribed, type Field, type Links } from "./fields";
import { blocks, byTopic, code, linkTo, table, type Page } from "./markdown";

const INTRODUCTION = `# Route reference

Every route under \`/api/v1\`. [The HTTP API](../api.md) has an example, and the conventions for lists, errors and previews.
\`GET /openapi.json\` has the exact shapes.

"Who" is the lowest [role](../access.md) that may call a route: viewer, then operator, then admin. Where analysts may
call it too, they reach only their own subscriptions and deliveries. A duration is \`"30s"\`, \`"2h"\` and so on, or a number
of milliseconds. A time is ISO 8601 with its zone. In a query, separate the values of a list with commas.`;

/** By the first segment of the path. */
const TOPICS = {
  Jobs: "jobs messages callbacks",
  "Bulk actions": "bulk",
  "Queues, tasks and nodes": "queues tasks pools nodes engine overrides",
  "Database rules": "rules records transactions",
  Subscriptions: "subscriptions deliveries recipient-domains",
  "Reports and calendars": "reports calendars shared-schedules schedules",
  "Findings and alerts": "findings alerts check-ins",
  "Charts and metrics": "overview series look-back metrics stream",
  Events: "events collectors",
  "Access and audit": "session sessions users analysts tokens access audit openapi.json",
};

/** A route that has this many fields of an earlier one refers to it, and does not repeat them. */
const SHARED_FIELDS = 5;

const nameOf = ({ method, path }: Route): string => `${method} ${path}`;
const linkToRoute = (route: Route): string => linkTo(nameOf(route), code(nameOf(route)));
const outermost = (fields: Field[]): Field[] => fields.filter(({ name }) => !name.includes("."));
const names = (fields: Field[]): string => fields.map(({ name }) => code(name)).join(", ");

const isSame = (a: Field, b: Field): boolean => a.name === b.name && a.place === b.place;

/** A named object, which a reply may extend. */
interface Base {
  link: string | undefined;
  fields: Field[];
}

function whoMayCall({ role, analysts }: Route): string {
  if (role === "public") return "anyone, with no token";
  return `${role === "enqueue" ? "operator, or an enqueue-only token" : role}${analysts ? ", or an analyst" : ""}`;
}

function inputOf({ query, body }: Route): Field[] {
  return [query, body].flatMap((schema) => (typeof schema === "object" ? fieldsOf(schema) : []));
}

/** `earlier` has the routes above this one on the page. */
function inputText(route: Route, place: "query" | "body", earlier: Route[]): string {
  const schema = route[place];
  if (schema === undefined) return "";
  if (schema === "bytes") return `The body is sent as ${code(route.consumes ?? "application/octet-stream")}.`;
  const all = fieldsOf(schema);
  const paging = all.some(({ name }) => name === "cursor") ? all.filter(({ name }) => name in pageShape) : [];
  const fields = all.filter((field) => !paging.includes(field));
  const sharedWith = (other: Route): Field[] => {
    const theirs = inputOf(other);
    return fields.filter(({ place, type }) =>
      theirs.some((each) => each.place === place && each.type === type),
    );
  };
  const source = earlier.find((other) => sharedWith(other).length >= SHARED_FIELDS);
  const shared = source ? sharedWith(source) : [];
  const sharedNames = shared.filter(({ name }) => !shared.some((each) => name.startsWith(`${each.name}.`)));
  const isEdit = route.method === "PATCH" && source?.method !== "PATCH";
  const optional = isEdit ? " Each is optional here, and keeps its value if you leave it out." : "";
  return blocks(
    fieldTable(
      place === "query" ? "Query" : "Body",
      fields.filter((field) => !shared.includes(field)),
    ),
    source && `The ${place} takes these as ${linkToRoute(source)} does: ${names(sharedNames)}.${optional}`,
    paging.length > 0 && `The list is paged by \`limit\` (${paging[0]?.default} by default) and \`cursor\`.`,
  );
}

function replyText(
  { reply, produces, status = 200, otherStatuses = {} }: Route,
  links: Links,
  bases: Base[],
): string {
  if (produces) return `Replies ${status} with ${code(produces)}.`;
  if (!reply) return "Replies 204.";
  const all = fieldsOf(reply, links);
  const base = bases.find((each) => each.fields.every((field) => all.some((own) => isSame(own, field))));
  const fields = all.filter((own) => !base?.fields.some((field) => isSame(own, field)));
  const shape = (within: Field[], prefix: string): string =>
    outermost(within.map((field) => ({ ...field, name: field.name.slice(prefix.length) })))
      .map(({ name, type }) => {
        const own = within.filter((each) => each.name.startsWith(`${prefix}${name}[].`));
        if (name === "items" && own.length > 0)
          return `\`items\` (each with ${shape(own, `${prefix}items[].`)})`;
        return code(name) + (type.includes("](") ? ` (${type})` : "");
      })
      .join(", ");
  const parts = [base && `the fields of ${base.link}`, shape(fields, "")];
  return blocks(
    [
      `Replies ${status} with ${parts.filter(Boolean).join(", and ") || typeOf(reply, links)}.`,
      ...Object.entries(otherStatuses).map(([other, meaning]) => `${other}: ${meaning}`),
    ].join(" "),
    fields.flatMap(({ name, meaning }) => (meaning ? `- ${code(name)}: ${meaning}` : [])).join("\n"),
  );
}

export async function routesPage(): Promise<Page> {
  const topics = byTopic(TOPICS, await loadRoutes(features), ({ path }) => path.split("/")[1] ?? "");
  const routes = topics.flatMap(([, own]) => own);
  const objects = Object.entries(namedSchemas(await loadParts(features, "namedSchemas")));
  const links: Links = new Map(objects.map(([name, { def }]) => [def, linkTo(`${name} object`, name)]));

  const described = objects.map(([name, schema]) => ({
    name,
    link: links.get(schema.def),
    fields: fieldsOf(schema, new Map([...links].filter(([def]) => def !== schema.def))),
  }));
  const bases = described.filter(({ fields }) => fields.length >= SHARED_FIELDS);

  const routeText = (route: Route): string => {
    const earlier = routes.slice(0, routes.indexOf(route));
    const sameReply = route.otherStatuses
      ? undefined
      : earlier.find(({ reply }) => reply?.def === route.reply?.def);
    return blocks(
      `### ${code(nameOf(route))}`,
      `${route.summary}. Who: ${whoMayCall(route)}.`,
      route.description,
      inputText(route, "query", earlier),
      inputText(route, "body", earlier),
      sameReply && replyText(route, links, bases).includes("\n")
        ? `Replies ${route.status ?? 200} with the same fields as ${linkToRoute(sameReply)}.`
        : replyText(route, links, bases),
    );
  };
  const topicTexts = topics.map(([topic, own]) => {
    const rows = own.map((route) => [linkToRoute(route), route.summary, whoMayCall(route)]);
    return blocks(`## ${topic}`, table(["Route", "Does", "Who"], rows), ...own.map(routeText));
  });
  const objectTexts = described.map(({ name, fields }) => {
    const rows = fields.map((field) => [code(field.name), field.type, field.meaning]);
    return blocks(`### ${name} object`, table(["Field", "Type", "Meaning"], rows));
  });
  const contents = [...topics.map(([topic]) => topic), "Objects in replies"].map(
    (each) => `- ${linkTo(each)}`,
  );
  return {
    text: blocks(INTRODUCTION, contents.join("\n"), ...topicTexts, "## Objects in replies", ...objectTexts),
    undescribed: [
      ...routes.filter(({ summary }) => !summary).map(nameOf),
      ...undescribed(routes.flatMap(inputOf).filter(({ name }) => !(name in pageShape))),
    ],
  };
}
