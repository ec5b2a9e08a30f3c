import { HIDDEN_PATH, TAIL } from "./mask-url";

/** It may follow a host or a number that has been masked. */
const BARE_PATH = new RegExp(
  String.raw`(?<![^\s"'\x60([=:,?…])(api|v\d{1,2}|localhost)?/(?=[\w~%@:{.\x80-\uffff])${TAIL}`,
  "g",
);

const SYSTEM_FOLDER =
  /^\/(?:bin|dev|etc|home|lib|mnt|opt|private|proc|root|run|sbin|srv|sys|tmp|usr|var|Users|Volumes)(?:\/|$)|\/node_modules\//;
const EXTENSION =
  /\.(?:[cm]?[jt]sx?|json|node|wasm|py|sh|sql|ya?ml|toml|ini|conf|env|pem|crt|key|sock|lock|log|txt|md|[ct]sv|xlsx?|docx?|xml|pdf|png|jpe?g|zip|gz|tar)(?::\d+){0,2}$/;
const OF_AN_API = /^\/(?:api|v\d+)\/|[@?#]/;
/** How Node names the file of a call that failed. */
const FILE_CALL =
  /(?:, (?:open|opendir|scandir|l?stat|access|mkdir|rmdir|unlink|rename|copyfile|chdir)| ->|\bmodule) '$|\bspawn $/;

function looksLikeFile(path: string, before: string): boolean {
  return (
    FILE_CALL.test(before) || SYSTEM_FOLDER.test(path) || (EXTENSION.test(path) && !OF_AN_API.test(path))
  );
}

/** Text without the paths that have no host, such as `/users/42/reset`. Those that look like files stay. */
export function withoutBarePaths(text: string): string {
  return text.replace(BARE_PATH, (path, base: string | undefined, at: number) => {
    const before = text.slice(Math.max(0, at - 20), at);
    const isFile =
      looksLikeFile(base ? `/${path}` : path, before) || (base && /\.[cm]?[jt]sx?:\d/.test(path));
    return isFile ? path : (base ?? "") + HIDDEN_PATH;
  });
}
