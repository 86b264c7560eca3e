import type { Answer, Backend, Request, Row, Source, State, Texts, Timeline } from "./model";

/** The Baton that served the page. */
export class Server implements Backend {
  readonly isReport = false;
  private readonly token = new URLSearchParams(location.search).get("token") ?? "";

  state(after: number): Promise<State> {
    return this.ask(`state?after=${after}`);
  }

  request(request: Request): Promise<Answer> {
    return this.ask("request", JSON.stringify(request));
  }

  rows(other: boolean, first: number, count: number): Promise<Row[]> {
    return this.ask(`rows?first=${first}&count=${count}${other ? "&other=1" : ""}`);
  }

  timeline(other: boolean): Promise<Timeline> {
    return this.ask(other ? "timeline?other=1" : "timeline");
  }

  texts(): Promise<Texts> {
    return this.ask("texts");
  }

  diagram(): Promise<string> {
    return this.ask("diagram");
  }

  source(): Promise<Source> {
    return this.ask("source");
  }

  private async ask<Value>(path: string, body?: string): Promise<Value> {
    const response = await fetch(`/api/${path}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { "X-Baton-Token": this.token, "Content-Type": "application/json" },
      body,
    });
    if (!response.ok) {
      throw new Error(await response.text());
    }
    return (await response.json()) as Value;
  }
}
