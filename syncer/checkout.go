package syncer

// checkPaused reports whether the folder is a working copy in a state that
// must not be synced, such as the middle of a merge. That stops every remote.
func (r *run) checkPaused() (bool, error) {
	for _, l := range r.links {
		if l.checkout == nil {
			continue
		}
		reason, hint, err := l.checkout.Paused()
		if err != nil {
			return false, err
		}
		if reason != "" {
			l.attention[""] = Attention{Kind: KindPaused, Remote: l.Name, Message: reason, Hint: hint}
			for _, other := range r.links {
				other.halted = true
			}
			return true, nil
		}
	}
	return false, nil
}

func (r *run) loadExcludes() error {
	for _, l := range r.links {
		if l.checkout != nil {
			patterns, err := l.checkout.Excludes()
			if err != nil {
				return err
			}
			r.folder.Exclude(patterns)
		}
	}
	return nil
}

// tracks reports whether no ignore rule applies to path, because the working copy's history has it.
func (p *pass) tracks(path string) bool {
	return p.link.checkout != nil && !p.request.Offline && p.link.checkout.Tracks(path)
}

// advanceCheckout moves a working copy up to the remote. It stays behind while
// the folder lacks a remote change, or the user's next commit would undo that change.
func (r *run) advanceCheckout(l *link) error {
	if l.checkout == nil || l.halted || l.diverged || l.stale || l.passes == 0 {
		return nil
	}
	if err := r.commit(); err != nil {
		return err
	}
	note, err := l.checkout.Advance(r.ctx, l.head().Cursor)
	r.note(note)
	return err
}
