package statuspage

// fileRoutes are about held files and history.
var fileRoutes = routes{
	"GET /page/history":  serveHistory,
	"POST /page/restore": serveRestore,
	"POST /page/plan":    servePlan,
}
