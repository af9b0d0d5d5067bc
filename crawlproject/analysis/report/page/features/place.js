// The reader's place in each view. It lives in the browser's history, so Back, Forward and reload keep it.
/* exported Place */

class Place {
  static all = new Map();

  /** `show` is given each new state, and whether that comes from the history. */
  constructor(name, initial, show) {
    Object.assign(this, { initial, show });
    this.state = { ...initial, ...history.state?.[name] };
    Place.all.set(name, this);
  }

  begin() {
    this.show(this.state, true);
    history.replaceState(Place.snapshot(), "");
  }

  /** A step that Back undoes. */
  go(changes) {
    const state = { ...this.state, ...changes };
    if (JSON.stringify(state) === JSON.stringify(this.state)) return;
    this.state = state;
    history.pushState(Place.snapshot(), "");
    this.show(state, false);
  }

  /** Changes the current step, without showing it anew. */
  amend(changes) {
    this.state = { ...this.state, ...changes };
    history.replaceState(Place.snapshot(), "");
  }

  /** A search is one step, however many keys it takes. */
  type(query, changes = {}) {
    if (!this.state.query || !query || this.state.page) {
      this.go({ ...changes, query });
    } else {
      this.amend({ ...changes, query });
      this.show(this.state, false);
    }
  }

  static snapshot() {
    const states = [...Place.all].map(([name, place]) => [name, place.state]);
    return { ...history.state, ...Object.fromEntries(states) };
  }

  static restore(states) {
    // A link to a section makes an entry without a state, and the views stay as they are.
    for (const [name, place] of states ? Place.all : []) {
      const state = { ...place.initial, ...states[name] };
      if (JSON.stringify(state) === JSON.stringify(place.state)) continue;
      place.state = state;
      place.show(state, true);
    }
    if (!states) history.replaceState(Place.snapshot(), "");
  }
}

addEventListener("popstate", ({ state }) => Place.restore(state));
