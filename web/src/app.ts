import type { Backend, Request, State } from "./model";

type Listener = (state: State) => void;

const retryMilliseconds = 2000;

/** The latest state, and the one way to change it. Requests go one at a time, in their order. */
export class App {
  private readonly listeners: Listener[] = [];
  private queue: Promise<unknown> = Promise.resolve();
  private steps = 0;
  private isLost = false;

  constructor(readonly backend: Backend, public state: State) {}

  /** Calls the listener now, and after each change. */
  watch(listener: Listener): void {
    this.listeners.push(listener);
    listener(this.state);
  }

  /** A function is called only when its turn has come, with the state of that moment. */
  ask(request: Request | ((state: State) => Request)): Promise<boolean> {
    const answered = this.queue.then(async () => {
      const answer = await this.backend.request(
        typeof request === "function" ? request(this.state) : request);
      this.take(answer.state);
      return answer.reply;
    }).catch((problem: unknown) => {
      this.lose(problem);
      return true;
    });
    this.queue = answered;
    return answered;
  }

  send(request: Request | ((state: State) => Request)): void {
    void this.ask(request);
  }

  /** Steps that pile up behind a slow answer are taken as one. */
  move(rows: number): void {
    const isWaiting = this.steps !== 0;
    this.steps += rows;
    if (isWaiting) {
      return;
    }

    this.send(({ pane }) => {
      const row = Math.max(Math.min(pane.selected + this.steps, pane.rows - 1), 0);
      this.steps = 0;
      return { name: "select", row };
    });
  }

  /** For what only the page knows. */
  say(text: string, error = false): void {
    this.show({ ...this.state, message: { text, error } });
  }

  /** Hands a value on once it has come, or reports that Baton is gone. */
  fetch<Value>(promise: Promise<Value>, use: (value: Value) => void): void {
    promise.then(use, (problem: unknown) => this.lose(problem));
  }

  /** Takes what changes without a request: a run that ends, a search that goes on. */
  async follow(): Promise<never> {
    for (;;) {
      try {
        this.take(await this.backend.state(this.isLost ? 0 : this.state.version));
      } catch (problem) {
        this.lose(problem);
        await new Promise((resolve) => setTimeout(resolve, retryMilliseconds));
      }
    }
  }

  private take(state: State): void {
    if (state.version > this.state.version || this.isLost) {
      this.isLost = false;
      this.show(state);
    }
  }

  private show(state: State): void {
    this.state = state;
    this.listeners.forEach((listener) => listener(state));
  }

  private lose(problem: unknown): void {
    if (this.isLost) {
      return;
    }

    this.isLost = true;
    this.state = { ...this.state, activity: "" };
    const wasRefused = problem instanceof Error && !(problem instanceof TypeError);
    this.say(wasRefused ? problem.message : "Baton does not answer. Has it ended, or the tunnel?", true);
  }
}
