package engine

import (
	"shellhelper/internal/secret"
	"shellhelper/internal/session"
)

// secrets returns what is masked for a command that starts in place.
func (e *Engine) secrets(place session.Place) secret.Set {
	if len(e.settings.Redact) == 0 {
		return nil
	}
	return secret.Find(e.settings.Redact, place.Environ("", nil)).With(e.inherited)
}

// mask keeps more secrets out of the call's reply and its lines of the log.
func (c *call) mask(secrets secret.Set) {
	c.secrets = c.secrets.With(secrets)
	c.log = c.session.Log.Masking(c.secrets)
}
