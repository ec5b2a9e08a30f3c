// A field's meaning is the doc comment above it, which no bundle carries. This loads the declarations with each such
// comment attached to its schema, so the comments follow a field through spreads, `extend` and `partial`.
import { build, type Plugin } from "esbuild";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";
import type { Note } from "./notes";
import type { Reference } from "./pages";

const ROOT = join(import.meta.dirname, "../..");
/** Its interfaces are what an editor shows to users, so the comments of their keys are there. */
const PUBLIC_TYPES = join(ROOT, "lib/model/jobs/task.ts");

function parse(path: string): ts.SourceFile {
  return ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true);
}

function textOf(doc: ts.JSDoc | ts.JSDocTag | undefined): string | undefined {
  return ts.getTextOfJSDocComment(doc?.comment)?.replace(/\s+/g, " ");
}

function tagOf(node: ts.Node, name: string): string | undefined {
  return textOf(ts.getJSDocTags(node).find((tag) => tag.tagName.text === name));
}

function commentOf(node: ts.Node): Omit<Note, "place"> {
  const meaning = textOf(ts.getJSDocCommentsAndTags(node).findLast(ts.isJSDoc));
  return { meaning, type: tagOf(node, "takes"), default: tagOf(node, "default") };
}

/** In a declaration that is tagged `@see SomeInterface`, a field with no comment has that of the same member. */
function memberFor(field: ts.ObjectLiteralElement, types: ts.SourceFile): ts.Node | undefined {
  const statement = ts.findAncestor(field, ts.isVariableStatement);
  const names = statement && ts.getJSDocTags(statement).filter(ts.isJSDocSeeTag);
  return types.statements
    .filter(ts.isInterfaceDeclaration)
    .filter((type) => names?.some((tag) => tag.name?.getText() === type.name.text))
    .flatMap((type) => [...type.members])
    .find((member) => member.name?.getText() === field.name?.getText());
}

/** Rewrites each `key: value` as `key: noted(value, { meaning, place })`. */
function withNotes(file: ts.SourceFile, types: ts.SourceFile): string {
  const insertions: [position: number, text: string][] = [];
  function visit(node: ts.Node): void {
    const isField =
      ts.isShorthandPropertyAssignment(node) ||
      (ts.isPropertyAssignment(node) && !ts.isObjectLiteralExpression(node.initializer));
    if (!isField) return ts.forEachChild(node, visit);
    const own = commentOf(node);
    const member = own.meaning ? undefined : memberFor(node, types);
    const { line } = file.getLineAndCharacterOfPosition(node.getStart());
    const place = `${relative(ROOT, file.fileName)}:${line + 1}`;
    const note = JSON.stringify({ ...(member ? commentOf(member) : own), place });
    if (ts.isShorthandPropertyAssignment(node)) {
      insertions.push([node.end, `: __noted(${node.name.text}, ${note})`]);
    } else {
      insertions.push([node.initializer.getStart(), "__noted("]);
      visit(node.initializer);
      insertions.push([node.end, `, ${note})`]);
    }
  }
  visit(file);
  const parts = insertions.map(([at, text], index) => file.text.slice(insertions[index - 1]?.[0], at) + text);
  const notes = JSON.stringify(join(import.meta.dirname, "notes.ts"));
  return `import { noted as __noted } from ${notes};${parts.join("")}${file.text.slice(insertions.at(-1)?.[0])}`;
}

function notesPlugin(): Plugin {
  const types = parse(PUBLIC_TYPES);
  return {
    name: "notes",
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        path.startsWith(join(ROOT, "lib")) && /"zod"|Schema\b|Param\b/.test(readFileSync(path, "utf8"))
          ? { contents: withNotes(parse(path), types), loader: "ts" }
          : undefined,
      ),
  };
}

export async function loadReference(): Promise<Reference> {
  // Within the project, so that the bundle finds its packages.
  const cache = join(ROOT, "node_modules/.cache");
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, "reference-"));
  try {
    await build({
      entryPoints: [join(import.meta.dirname, "pages.ts")],
      outdir: folder,
      outExtension: { ".js": ".mjs" },
      bundle: true,
      splitting: true,
      format: "esm",
      platform: "node",
      packages: "external",
      plugins: [notesPlugin()],
    });
    const pages: typeof import("./pages") = await import(pathToFileURL(join(folder, "pages.mjs")).href);
    return await pages.reference();
  } finally {
    rmSync(folder, { recursive: true });
  }
}
