package drivetest

import (
	"cmp"
	"net/http"
	"strings"
	"time"
)

type auth struct {
	grants map[string]*grant
	// refreshTokens is true for those not yet spent.
	refreshTokens map[string]bool
}

type grant struct {
	app     string
	user    bool
	expires time.Time
}

func (g *grant) id() string {
	if g.user {
		return "ou_person"
	}
	return "ou_" + g.app
}

// ExpireTokens ends every access token now, without telling its holder.
func (s *Server) ExpireTokens() {
	defer s.lock()()
	for _, holder := range s.grants {
		holder.expires = time.Time{}
	}
}

func (s *Server) authorize(r *request, endpoint Endpoint) (*grant, *Fault) {
	status := http.StatusBadRequest
	if endpoint.isTransfer() {
		status = http.StatusOK
	}
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	holder := s.grants[token]
	switch {
	case token == "":
		return nil, refusal(status, 99991661, "missing access token")
	case holder != nil && time.Now().Before(holder.expires):
		return holder, nil
	case holder != nil && holder.user:
		return nil, refusal(status, 99991677, "token expired: "+token)
	}
	return nil, refusal(status, 99991663, "invalid access token: "+token)
}

func (s *Server) issue(app string, user bool) (token string, seconds int) {
	life := cmp.Or(s.options.TokenLife, 2*time.Hour)
	token = s.newID(SecretMark)
	s.grants[token] = &grant{app: app, user: user, expires: time.Now().Add(life)}
	return token, int(life.Seconds())
}

func (s *Server) tenantToken(r *request) *Fault {
	if r.AppSecret != SecretOf(r.AppID) {
		return refusal(http.StatusOK, 10015, "wrong app secret: "+r.AppSecret)
	}
	token, life := s.issue(r.AppID, false)
	return flat(http.StatusOK, object{"code": 0, "msg": "ok", "tenant_access_token": token, "expire": life})
}

func oauthError(code int, name string) *Fault {
	return flat(http.StatusBadRequest, object{"code": code, "error": name, "error_description": strings.ReplaceAll(name, "_", " ")})
}

// deviceStart begins a login that the person approves at once. A Before hook
// on UserToken can play one who is slow or unwilling.
func (s *Server) deviceStart(r *request) *Fault {
	id, secret, _ := r.BasicAuth()
	if secret != SecretOf(id) || r.FormValue("client_id") != id {
		return oauthError(20002, "invalid_client")
	}
	code := s.newID("device")
	if strings.Contains(r.FormValue("scope"), "offline_access") {
		s.refreshTokens[code] = true
	}
	return flat(http.StatusOK, object{
		"device_code": code, "user_code": "WIKI-SYNC", "expires_in": 240, "interval": 1,
		"verification_uri": s.URL + "/device", "verification_uri_complete": s.URL + "/device?user_code=WIKI-SYNC",
	})
}

func (s *Server) userToken(r *request) *Fault {
	app := r.FormValue("client_id")
	if r.FormValue("client_secret") != SecretOf(app) {
		return oauthError(20002, "invalid_client")
	}
	spent := r.FormValue(map[string]string{
		"refresh_token": "refresh_token", "urn:ietf:params:oauth:grant-type:device_code": "device_code",
	}[r.FormValue("grant_type")])
	if !s.refreshTokens[spent] {
		return oauthError(20073, "invalid_grant")
	}
	next := s.newID(SecretMark)
	s.refreshTokens[spent], s.refreshTokens[next] = false, true
	token, life := s.issue(app, true)
	return flat(http.StatusOK, object{
		"code": 0, "access_token": token, "expires_in": life, "token_type": "Bearer",
		"refresh_token": next, "refresh_token_expires_in": 604800,
	})
}
