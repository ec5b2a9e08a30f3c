// Tests read replies freely, and assert on their shape themselves.
// eslint-disable-next-line @typescript-eslint/no-explicit-any
type Body = any;

export interface ApiReply {
  status: number;
  headers: Headers;
  /** Parsed if it is JSON, else the text. */
  body: Body;
}

/** Paths are under `/api/v1`. All but `request` return the body, and throw unless the status is 2xx. */
export interface ApiClient {
  /** A string body is sent as it is, anything else as JSON. */
  request(method: string, path: string, body?: unknown, headers?: Record<string, string>): Promise<ApiReply>;
  get(path: string): Promise<Body>;
  post(path: string, body?: unknown): Promise<Body>;
  patch(path: string, body: unknown): Promise<Body>;
  delete(path: string): Promise<Body>;
}

export function createApiClient(
  consoleUrl: string,
  token?: string,
  always?: Record<string, string>,
): ApiClient {
  const request: ApiClient["request"] = async (method, path, body, headers) => {
    const response = await fetch(`${consoleUrl}/api/v1${path}`, {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && { "content-type": "application/json" }),
        ...always,
        ...headers,
      },
      body: body === undefined || typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text && response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  };
  const succeeding =
    (method: string) =>
    async (path: string, body?: unknown): Promise<Body> => {
      const reply = await request(method, path, body);
      if (reply.status < 300) return reply.body;
      throw new Error(`${method} ${path} answered ${reply.status}: ${JSON.stringify(reply.body)}`);
    };
  return {
    request,
    get: succeeding("GET"),
    post: succeeding("POST"),
    patch: succeeding("PATCH"),
    delete: succeeding("DELETE"),
  };
}
