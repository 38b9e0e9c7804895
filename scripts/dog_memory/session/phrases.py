"""How corrections are worded, in lists that cost next to nothing to build, unlike patterns."""

from __future__ import annotations

from functools import lru_cache

BREAKS = (",", ";", ": ", " - ", " -- ", "—", "–", "(", ")")
LONGEST_PHRASE = 6
PUNCTUATION = ".!?:*¿¡«»\"'-"


class Phrases:
    """Whole-word phrases, matched against text that `spaced` made."""

    def __init__(self, comma_separated: str) -> None:
        self.phrases = tuple(f" {comma_separated} ".replace(",", " ,").split(","))
        self.known = frozenset(self.phrases)

    def within(self, text: str) -> bool:
        return not self.known.isdisjoint(_runs_of_words(text))

    def opens(self, text: str) -> bool:
        return text.startswith(self.phrases)

    def closes(self, text: str) -> bool:
        return text.endswith(self.phrases)

    def next_words(self, text: str) -> list[str]:
        """The word after each occurrence of a phrase."""
        return [
            rest.partition(" ")[0]
            for phrase in self.known.intersection(_runs_of_words(text))
            for rest in text.split(phrase)[1:]
        ]

    def before(self, text: str) -> str:
        """The words ahead of the first phrase; none if there is no phrase."""
        return text[: min((text.find(p) + 1 for p in self.phrases if p in text), default=0)]

    def stripped_from(self, text: str) -> str:
        """The text without the run of these phrases that opens it."""
        while self.opens(text):
            text = text[max(len(p) for p in self.phrases if text.startswith(p)) - 1 :]
        return text


@lru_cache(maxsize=64)
def _runs_of_words(text: str) -> frozenset[str]:
    gaps = [at for at, character in enumerate(text) if character == " "]
    return frozenset(
        [
            text[start : end + 1]
            for number, start in enumerate(gaps, 1)
            for end in gaps[number : number + LONGEST_PHRASE]
        ]
    )


def spaced(sentence: str) -> str:
    """Bare words with a space on either side of each, and " , " between clauses."""
    for mark in BREAKS:
        sentence = sentence.replace(mark, " , ")
    words = (word.strip(PUNCTUATION) for word in sentence.split())
    return f" {' '.join(filter(None, words))} "


def contains(text: str, space_separated: str) -> bool:
    """For scripts that put no spaces between words."""
    return any(map(text.__contains__, space_separated.split()))


# English

# Each spelling, and the one that the lists below know it by.
SPELLINGS = (
    "do not=don't|dont=don't|does not=doesn't|did not=didn't|didnt=didn't|should not=shouldn't|"
    "we are=we're|you are=you're|you have=you've|i have=i've|ive=i've|i would=i'd|u=you|"
    "i really=i|i just=i|i already=i|i literally=i|i've already=i've|you just=you|"
    "never , ever=never ever|could you not=don't|can you not=don't|make sure you=you must|"
    "make sure to=please|be sure to=please|so keep=, keep|so skip=, skip|so leave=, leave|"
    "so use=, use|so don't=, don't|so explain=, explain"
)
RESPELLINGS = [f" {pair} ".replace("=", " = ").split("=") for pair in SPELLINGS.split("|")]
FILLERS = Phrases(
    "please, pls, plz, ok, okay, also, and, but, so, just, oh, hey, btw, fyi, actually, no, nope, "
    "yes, yeah, well, seriously, then, can you, could you, would you, will you, i want you to, "
    "i need you to, i'd like you to, you should, you must, you need to, you've to, try to, let's"
)
QUESTION_OPENERS = Phrases(
    "what, what's, whats, why, how, where, where's, which, who, is, are, does, did, do we, do i, "
    "do you, should, shall, can i, can we, any idea, is there, explain, tell me why, i wonder"
)
TASK_VERBS = Phrases(
    "add, build, create, implement, write a, write an, write the, write me, make the, make a, "
    "make it so, make this, generate, draft, design, refactor, change, update, set up, fix, "
    "convert, port, migrate, rename, replace, remove, delete, find, investigate, debug, figure, "
    "help, look, sketch, give me a, show a, i need a, i want a, i want to, i'd like to, "
    "write tests for, run the, we need, we want, i'm building, we're building, configure, set, "
    "move, bump, upgrade, switch, new feature, requirements, spec"
)
TEXT_TASKS = Phrases("translate, summarize, summarise, proofread, rephrase, reword")
VERBS = Phrases(
    "use, run, ask, keep, write, put, add, check, update, show, tell, give, prefer, favour, favor, "
    "avoid, don't, never, always, make, include, leave, mention, explain, name, follow, stick, "
    "commit, push, read, list, let, start, go, wait, stop, say, skip, link, pin, prefix, rebase, "
    "squash, create, open, default, be, answer, reply, bump, regenerate, rerun, confirm, cite, "
    "flag, look, try, do, call, delete, remove, clean, format, lint, test, verify, paste, wrap, "
    "only, fix, sign, treat, assume, return, log, throw, document, split, get"
)

FROM_NOW_ON = Phrases(
    "from now on, from here on, from this point, from today, from now, let's agree, as a policy, "
    "going forward, moving forward, henceforth, for future reference, for the future, in future, "
    "as a rule, general rule, general principle, my rule, our rule, rule of thumb, a habit, "
    "the habit, house rule, ground rule, new rule, team rule, hard rule, golden rule, "
    "standing instruction, standing rule, for next time, future sessions, every session, "
    "all my projects, any of my projects, all my repos, under no circumstances, no exceptions, "
    "don't ever, ever again, never again, never ever"
)
HABIT_OPENERS = Phrases("in the future, next time, in general, generally, by default, as always")
WHENEVER = Phrases(
    "whenever, every time, each time, any time, anytime, when, before, after, if, once, for any, "
    "for all, for every, for new"
)
REMINDERS = Phrases(
    "remember, keep in mind, bear in mind, note that, reminder, don't forget, reminder that, "
    "for the record, just so you know, so you know, fyi, heads up, heads-up, be aware, "
    "note to self, psa"
)
REPEATED = Phrases(
    "i told you, i've told you, i keep telling, i keep having to, i've asked you, "
    "you've been told, i've said, i said no, i said not, i said don't, i said to, like i said, "
    "as i said, i asked you not, didn't i tell, didn't i say, what did i say, what did i tell, "
    "do i've to tell, do i've to say, times do i, times have i, times must i, second time you, "
    "third time you, fourth time you, second time you've, third time you've, fourth time you've, "
    "twice now, did it again, doing it again, you go again, you keep, you always, you never, "
    "you constantly, you tend to, you've a habit, you're always, you're constantly, "
    "we've been over, we talked about this, we went over this, didn't we agree, for the last time, "
    "last time i'm, you insist, you still keep"
)
OVERSTEPPED = Phrases(
    "you shouldn't, you should've, you should have, you weren't supposed, you're not supposed, "
    "you were supposed, you're supposed, i didn't ask, i never asked, nobody asked, who asked, "
    "who told you, not what i asked, without asking, without telling me, without checking, "
    "without my, without being asked, unless i, until i say, ask me first, ask first, "
    "ask me before, ask before, check with me, don't do that, not ok, not okay, not acceptable, "
    "you don't need to, no need to ask"
)
BLAME = Phrases(
    "you forgot, you used, you added, you changed, you broke, you removed, you deleted, you put, "
    "you edited, you ran, you committed, you pushed, you left, you skipped, you ignored, "
    "you didn't, you made, you assumed, you're using, you're still, why did you, why are you, "
    "why would you, i reverted, i had to, your change, your changes"
)
OBJECTIONS = Phrases(
    "no, nope, nah, wrong, actually, wait, stop, ugh, argh, sigh, not, that's not, that's wrong, "
    "again, once again, careful, correction, come on, seriously, ffs, omg, dude"
)
EXASPERATION = Phrases(
    "ugh, argh, sigh, come on, seriously, ffs, omg, jesus, dude, you, you've, you're"
)
TASTES = Phrases(
    "i prefer, we prefer, i much prefer, i generally, i usually, i always want, i never want, "
    "i always use, i never use, i want every, i want all, i don't want to see, i'd appreciate, "
    "i only use, i always prefer, i strongly prefer, my preference, i like my, i like to, "
    "i like it when, i like when, i hate, i dislike, i can't stand, i don't like when, "
    "i don't like it when, not a fan of, pet peeve, drives me, annoys me, i'm tired of, "
    "i'm sick of, i'd rather you, i'd prefer you, i'd prefer if you, i don't want you, "
    "i'd appreciate it if you, my style, i don't use, call me"
)
LEANINGS = Phrases(
    "i'd rather, i'd prefer, i don't like, i like, i don't want, i don't need, i don't care, "
    "i want, i use, i expect, i'm on, my machine, my machines, my shell, i find, annoying, "
    "i can't review"
)
OUR_PLACE = Phrases(
    "this repo, this project, this codebase, this repository, this team, this monorepo, our repo, "
    "our repos, our codebase, our project, our team, the team, my team, my projects, around here, "
    "the codebase, the project, the repo, our company, at work, the monorepo"
)
CUSTOMS = Phrases(
    "is generated, are generated, auto-generated, gets overwritten, our convention, "
    "the convention, convention is, convention here, by convention, our policy, team policy, "
    "company policy, policy is, our style, house style, our standard, the rule is, rule here, "
    "team convention, project convention, how we do, the way we, we standardized, we standardised, "
    "we've standardized, we agreed, standardising on, standardizing on, team agreed, how i work, "
    "how i like"
)
HABITUALLY = Phrases("all, only, always, never, don't, usually, generally, also, just, actually")
# After "we", these tell of a need, a plan or an event; any other present tense tells of a custom.
NOT_A_CUSTOM = Phrases(
    "need, want, have, had, get, got, see, saw, can, can't, could, should, shouldn't, will, won't, "
    "would, might, may, must, were, did, didn't, haven't, know, think, seem, lost, found, ran, "
    "hit, went, made, broke, still, already, now, left, took, sent, built"
)
CIRCUMSTANCES = Phrases(
    "nobody uses, you've to, the whole app, the whole repo, i'm a, i'm an, we're on, we're using, "
    "we're a, we're an, we're not using, we're stuck, we're pinned, we moved, we switched, "
    "we migrated, we dropped, we stopped, we no longer, we can't use, we've moved, we've switched, "
    "we have to, we have a, we still, our, anymore, isn't installed, is deprecated, "
    "are deprecated, is frozen, is the only, is called, read-only, this box, this machine"
)
NORMS = Phrases(
    "must, should, shouldn't, have to, has to, need to, needs to, follow, needs a, needs an, "
    "need a, need an, go in, goes in, go under, goes under, go through, goes through, live in, "
    "lives in, live under, live next, go next, belong, belongs, are always, stay in, get a, "
    "gets a"
)
STATES = Phrases("are, use, uses, start with, end with, take")
BANS = Phrases(
    "not allowed, aren't allowed, isn't allowed, banned, forbidden, not permitted, mandatory, "
    "a no-go, off limits, off-limits, off the table, frowned upon"
)
EVERYTHING = Phrases(
    "all, every, any, anything, everything, everywhere, new, each, always, never, only, ever"
)
# What the agent itself produces: a norm about these is a way of working, not a feature request.
WORK_PRODUCTS = Phrases(
    "commit, commits, pr, prs, pull request, pull requests, branch, branches, comments, "
    "docstrings, tests, test files, migrations, imports, dependencies, dependency, names, types, "
    "functions, function, components, changelog, code, helpers, secrets, scripts, files, "
    "endpoints, queries, strings, constants, variables, classes, modules, docs, timestamps, test, "
    "endpoint, sql, errors, exceptions, logs, diffs, migration, import, dates, config, review"
)
MANNER = Phrases(
    "your answers, your replies, your responses, your explanations, your summaries, answers, "
    "replies, responses, explanations, summaries, preamble, apologies, apologize, apologise, "
    "emoji, emojis, verbose, wordy, concise, terse, brief, fluff, flattery, walls of text, recap, "
    "reply in, answer in, respond in, spelling, commit messages, sugarcoat, bullet points, blunt, "
    "hedging, with me, to me, filler, disclaimers, jargon, tone"
)
CONTRASTS = Phrases("instead, rather than, over, not, never")
BY_HAND = Phrases(
    "by hand, directly, manually, yourself, on your own, anything, ever, again, unless, every, "
    "any, anywhere, here, in tests, to main, to master, just to, when, just because"
)

# Words that point at one particular thing. A rule tends to do without them.
POINTERS = Phrases("the, this, that, these, those, it, that's, there, one, now")
JUST_ONCE = Phrases(
    "for now, this time, this one, this once, yet, today, tonight, right now, for the moment, "
    "for this task, for this pr, in this case, temporarily, never mind, nevermind, don't worry, "
    "i'll, option, the first, the second one, here please, i'm going to, my bad, my mistake, "
    "sorry, i meant, tomorrow, for a sec, for a second, this function, this file, this test, "
    "this page, this button, this component, this script, for this fix"
)
TROUBLE = Phrases(
    "error, fails, failing, failed, crash, crashes, crashing, bug, broken, hangs, throws, "
    "doesn't work, didn't work, not working, but it, getting, times out, find out, figure out, "
    "broke, same, any idea, why is, why does, it still"
)
# Irregular forms and other words after "always" or "never" that show it is no order.
NOT_AN_ORDER = Phrases(
    "mind, seen, heard, been, had, done, got, ran, knew, thought, saw, went, made, true, false, "
    "null, empty, the, a, an, on, in, at, visible, know, zero, none, undefined, again"
)
ALWAYS_OR_NEVER = Phrases("always, never")
ORDERED_ALWAYS = Phrases("to always, to never, and never, but never, and always")
PREFERENCES = Phrases("prefer, favour, favor, default to, err on, lean towards, for anything")
EDITS = ("ever", "touch", "change", "edit", "modify", "import")
CEASE = Phrases("stop, quit, cut out")
ENOUGH_OF = Phrases("no more, enough with, enough of, cut the, lay off, spare me, ease up on")
PROHIBITIONS = Phrases("don't, avoid, no need to, hands off, stay out of, stay away from")
NOT_FORBIDDEN = Phrases(
    "know, forget, think, see, understand, bother, care, have, anything else, like"
)
NOT_REFUSED = Phrases("thanks, worries, errors, results, problems, i, it, it's, that's, this, is")
LIKES = Phrases("i like, i don't like, i'd rather, i love")
CHOICES = Phrases("use, stick to, stick with, it's, run, put, keep, write, name, prefix, ask")
RECURRING = Phrases("whenever, every time, each time, any time, anytime, when, if, before")
ADDRESSED = Phrases("you, you're, you've, i ask, i say, in doubt, unsure, possible")
ONE_OCCASION = Phrases("you're done, you get a chance, you can, you finish, you want, you start")
EACH_TIME = Phrases("after every, after each, before every, before each, after any, every time")
SUBORDINATE = Phrases("when we, if we, where we, can we, before we, after we, how, say we, so we")
IN_OUR_PLACE = Phrases("in this, on this, for this, around here, in our, on our")
DESCRIBES = frozenset(("uses", "follows", "requires", "targets", "prefers", "only", "always", "we"))
SPECIFIC = Phrases("the, this, that, it, these, those, i, we, there, you, my, user, users")
ADJUSTS = Phrases("keep, be, too, less, shorter, skip, drop, no, fewer, short, only, in all")
DIRECTIVES = Phrases(
    "use, don't, never, always, avoid, keep, ask, stick, prefer, leave, skip, be, call, not, "
    "only, put, name, if, when, whenever"
)
REQUESTS = Phrases("can you, could you, would you, will you, please")
RETRIES = Phrases("can you, could you, would you, try, thank you, thanks")
FIRM = Phrases("always, never, remember that, reminder that, keep in mind, heads up")
USE = Phrases("use, stick to, stick with")
ONE_THING = Phrases("a, an, some, both, either, whatever, whichever, your, them, mine, again, same")
FOR_GOOD = Phrases("always, ever, period, full stop")
BAN_REACH = Phrases("ever, anywhere, allowed, in this, on this, in our, around here")
REPORTS = Phrases("is, are, was, were, has, have, found, left, yet, idea, one, longer, need, more")

# Chinese, simplified and traditional

SIMPLIFIED = str.maketrans(
    "後別說過們這專個記總歡習慣規範約統須遠請麼為錯報從現開來訴調準項隊倉庫碼嗎暫遍對變寫註釋簡囉覆厭許",
    "后别说过们这专个记总欢习惯规范约统须远请么为错报从现开来诉调准项队仓库码吗暂遍对变写注释简啰复厌许",
)
ZH_CLAUSE_BREAKS = str.maketrans("，；：、,;:", "\n" * 7)
ZH_FILLERS = "请你我们咱那还有另外对了麻烦希望但是就 "

ZH_FROM_NOW_ON = (
    "今后 从现在起 从现在开始 从今 记住 牢记 切记 养成 下不为例 任何时候 任何情况下 原则上"
)
ZH_REPEATED = (
    "多少次 多少遍 几遍了 说了几次 说过 告诉过你 跟你说了 都说了 不是说了 强调 你又 你怎么又 "
    "你总是 你老是 你老 你每次 你总 你怎么老 你怎么总 谁让你 没让你 没叫你 别再 不要再 别老 别总 "
    "不要总 不要老 不要每 别每 第三次了 第二次了 擅自 自作主张"
)
ZH_SETTLES = (
    "一律 永远不要 永远别 千万别 千万不要 绝对不要 绝不 严禁 我不喜欢 我喜欢 我更喜欢 我比较喜欢 "
    "我习惯 我讨厌 我偏好 我的习惯 我一般 约定是 规范是 的规矩 我们约定 我们规定 先问我 问过我 "
    "经过我 我们用 你怎么还 我们只用 我们不用 我们都 我们统一 我们一般 我们使用 我们从不 项目用 "
    "项目里用 项目使用 项目统一 仓库用 团队用 不要随便 别随便 不要直接 别直接 不要手动 别手动 "
    "别乱 不要乱 废话"
)
ZH_DIRECTIVES = (
    "不要 别用 别加 别改 别动 别写 别把 别放 别那么 不许 不准 禁止 不允许 不能用 不需要 少说",
    "必须 都要 都得 一定要 务必 都用 都放 都写 都先 记得",
    "要先 要带 要符合 要遵 都是 不写 要写 要用 要加 只用 只能",
    "统一 始终 优先 尽量 默认用 倾向",
    "前先 前要 前都 完都 完要 完记得 后要 的时候要 时要 时请",
    "而不是 ，不是 用的是 还用 又忘 又用 又把 又加 又改",
    "啰嗦 简洁 简短 道歉 用中文 用英文",
)
# These widen a directive, but say nothing alone.
ZH_SCOPES = (
    "所有 任何 凡是 每次 每个",
    "我们 咱们 这个项目 本项目 这个仓库 团队 公司 项目里 我的电脑 我这边",
    "规范 约定 惯例 风格 提交信息 commit 注释 命名 分支 依赖 自动生成 回复 回答 总结",
)
# Marks of one particular thing or event. A rule tends to do without them.
ZH_POINTERS = "这 那个 一下 把 吧"
ZH_QUESTIONS = "为什么 为啥 怎么 什么 如何 哪 是不是 有没有 要不要 吗 ？ ?"
ZH_JUST_ONCE = (
    "第一个 第二个 这次 暂时 先不 先别 今天 临时 这一次 不用管 算了 不好意思 我说错 这个函数 "
    "这个文件"
)
ZH_TASKS = "帮我 给我写 写一个 写个 加一个 加个 实现 添加 新增 翻译 用户 按钮 页面"
ZH_TROUBLE = "报错 失败 崩溃 不行 不生效 超时 看看 看一下 排查 查一下 挂了"

# The plainest wordings in Spanish, Portuguese, French, German, Italian, Russian, Japanese and
# Korean. A bare "always" is left out: it opens as many bug reports as rules.

OTHER_SPACED = Phrases(
    "a partir de ahora, de ahora en adelante, en adelante, la próxima vez, te dije, te he dicho, "
    "deja de, no vuelvas a, prefiero, no me gusta que, usamos, nunca uses, nunca hagas, no uses, "
    "usa siempre, siempre usa, siempre que, responde siempre, recuerda que, en este proyecto, "
    "a partir de agora, de agora em diante, daqui pra frente, daqui para frente, da próxima vez, "
    "já falei, já disse, já te falei, pare de, prefiro, a gente usa, nunca use, nunca faça, "
    "sempre use, use sempre, não use, sempre que, neste projeto, nesse projeto, "
    "désormais, dorénavant, à partir de maintenant, à l'avenir, la prochaine fois, déjà dit, "
    "je t'ai dit, arrête de, arrête d'ajouter, je préfère, on utilise, nous utilisons, "
    "utilise toujours, n'utilise jamais, n'utilise pas, ne fais jamais, dans ce projet, "
    "ab jetzt, ab sofort, von nun an, in zukunft, künftig, zukünftig, nächstes mal, nächsten mal, "
    "schon gesagt, hör auf, ich bevorzuge, wir verwenden, wir benutzen, wir nutzen, bitte immer, "
    "verwenden wir, benutzen wir, nutzen wir, bitte nie, niemals, verwende immer, merk dir, "
    "d'ora in poi, da ora in poi, la prossima volta, ti ho detto, già detto, smetti di, "
    "smettila di, preferisco, usiamo, usa sempre, non usare, in questo progetto, "
    "впредь, отныне, с этого момента, в дальнейшем, на будущее, в следующий раз, я же говорил, "
    "я же просил, я же говорила, я же просила, сколько раз, перестань, хватит, больше не надо, "
    "я предпочитаю, мы используем, у нас принято, всегда используй, всегда пиши, всегда отвечай, "
    "всегда запускай, никогда не используй, никогда не делай, не используй, запомни, ты опять"
)
OTHER_UNSPACED = (
    "今後 これからは 次回から 次から 以後 以降は 何度も言 前にも言 言いましたよね 言ったよね "
    "必ず 勝手に変更しない 勝手にしない 使わないで やめて このプロジェクトでは うちでは が好み "
    "覚えておいて 앞으로 다음부터 이제부터 말했잖 말씀드렸 반드시 하지마 마세요 선호 "
    "프로젝트에서는 우리는 기억해"
)
OTHER_ALWAYS = "常に いつも 毎回 항상 매번 절대"
OTHER_PLEASE = "ください 주세요 줘"
