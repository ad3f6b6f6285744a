package console

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/gate"
)

const (
	loginLife  = 12 * time.Hour
	inviteLife = 10 * time.Minute
	maxLogins  = 32 // of one principal; its oldest makes room
)

// A login is one browser's. The token stays here, and the browser holds only a random name for it.
type login struct {
	store   *memvouch.Store
	name    string
	csrf    string
	expires time.Time
	invite  bool // not yet taken up

	mu     sync.Mutex
	notice string
}

func (l *login) vouchesFor(csrf string) bool {
	return subtle.ConstantTimeCompare([]byte(csrf), []byte(l.csrf)) == 1
}

func (l *login) leaveNotice(notice string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.notice = notice
}

func (l *login) takeNotice() (notice string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	notice, l.notice = l.notice, ""
	return notice
}

type logins struct {
	mu   sync.Mutex
	byID map[string]*login
}

func (ls *logins) add(l *login, life time.Duration) (id string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.byID == nil {
		ls.byID = map[string]*login{}
	}
	maps.DeleteFunc(ls.byID, func(_ string, l *login) bool { return time.Now().After(l.expires) })
	own := slices.DeleteFunc(slices.Collect(maps.Keys(ls.byID)), func(id string) bool { return ls.byID[id].name != l.name })
	if len(own) >= maxLogins {
		delete(ls.byID, slices.MinFunc(own, func(a, b string) int { return ls.byID[a].expires.Compare(ls.byID[b].expires) }))
	}
	id, l.csrf, l.expires = rand.Text(), rand.Text(), time.Now().Add(life)
	ls.byID[id] = l
	return id
}

// find returns a live login or invitation. With remove, nobody finds it again.
func (ls *logins) find(id string, invite, remove bool) *login {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.byID[id]
	if l == nil || l.invite != invite || time.Now().After(l.expires) {
		return nil
	}
	if remove {
		delete(ls.byID, id)
	}
	return l
}

// Invite returns a relative address that signs one browser in as the console's own caller, once.
func (c *Console) Invite() string {
	return "enter?code=" + c.logins.add(&login{store: c.store, invite: true}, inviteLife)
}

// Browsers share cookies among a host's ports, and a store at / shares them with those under it, so the name tells them apart.
func cookieName(r *http.Request) string {
	path, _, _ := strings.Cut(r.RequestURI, "?")
	sum := sha256.Sum256([]byte(r.Host + strings.TrimSuffix(path, r.URL.EscapedPath())))
	return fmt.Sprintf("memvouch-%x", sum[:4])
}

func (c *Console) admit(w http.ResponseWriter, r *http.Request, store *memvouch.Store) {
	who, err := store.WhoAmI(r.Context())
	if err != nil {
		(&visit{w: w, r: r}).render("signin", err)
		return
	}
	// With no path, the cookie goes to this console's directory alone.
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: c.logins.add(&login{store: store, name: who.Name}, loginLife),
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
	redirect(w, "./")
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	c.admit(w, r, c.store.WithToken(strings.TrimSpace(r.PostFormValue("token"))))
}

func (c *Console) enter(w http.ResponseWriter, r *http.Request) {
	if l := c.logins.find(r.FormValue("code"), true, true); l != nil {
		c.admit(w, r, l.store)
		return
	}
	(&visit{w: w, r: r}).render("signin", fault.New(fault.BadToken, "this link was used already or is too old; run `memvouch console` again, or give a token"))
}

func (c *Console) signOut(v *visit) (notice, next string, err error) {
	cookie, err := v.r.Cookie(cookieName(v.r))
	if err == nil {
		c.logins.find(cookie.Value, false, true)
		http.SetCookie(v.w, &http.Cookie{Name: cookie.Name, MaxAge: -1, HttpOnly: true, SameSite: http.SameSiteStrictMode})
	}
	return "", "./", err
}

// signedIn asks the store who is calling each time, so that a revocation ends a login at once.
func (c *Console) signedIn(serve func(*visit)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{w: w, r: r, ctx: r.Context()}
		if cookie, err := r.Cookie(cookieName(r)); err == nil {
			v.login = c.logins.find(cookie.Value, false, false)
		}
		if v.login == nil && r.Method == http.MethodGet {
			v.render("signin", nil)
			return
		} else if v.login == nil {
			v.render("signin", fault.New(fault.BadToken, "you are not signed in, so nothing was changed; sign in and try again"))
			return
		}
		var err error
		v.store, v.CSRF = v.login.store, v.login.csrf
		switch v.Who, err = v.store.WhoAmI(v.ctx); {
		case errors.Is(err, fault.BadToken):
			v.render("signin", err)
		case err != nil:
			v.render("error", err)
		default:
			serve(v)
		}
	})
}

// These only choose what to offer. The store decides what is allowed.

func rightsOf(role string) gate.Right {
	return gate.Rights(entry.Role(slices.Index(entry.RoleNames, role)))
}

func (v *visit) MayReview() bool { return v.Who != nil && rightsOf(v.Who.Role).Has(gate.MayReview) }
func (v *visit) SeesAll() bool   { return v.MayReview() && len(v.Who.Grants) == 0 }
func (v *visit) MayGovern() bool { return v.SeesAll() && rightsOf(v.Who.Role).Has(gate.MayGovern) }
