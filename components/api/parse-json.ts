const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };

/** Like `JSON.parse`, but a payload's number that JavaScript would round keeps its digits for `JSON.stringify`. */
export function parseJson(text: string): unknown {
  if (!rawJSON || !/[\d.]{16}|\de\+?\d{3}/i.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) => {
    if (typeof value !== "number" || !context?.source || context.source === String(value)) return value;
    return context.source.length > 15 || !Number.isFinite(value) ? rawJSON(context.source) : value;
  });
}
