"""Does a prompt correct the agent or state a standing preference, and what about?

Each language weighs the wordings that it finds. One that settles the matter counts 2, one that
also turns up in ordinary requests counts 1, and signs of a one-off request or a bug report count
against. The wordings are sets and not patterns, which would take too long to compile in a hook.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate

from dog_memory.session.prompts import own_sentences

Phrases = frozenset[str]

ENOUGH = 2
LONGEST_PHRASE = 6
SHORT_CLAUSE = 6


def anywhere(listed: str) -> Phrases:
    return frozenset(listed.split(", "))


def opening(listed: str) -> Phrases:
    """At the start of a clause, or after its FILLERS.

    After one word, VERB stands for a verb's base form, ING and S for words with those endings, FEW
    for the rest of a short clause, and GENERAL for a rest with nothing PARTICULAR in it.
    """
    return anywhere("^" + listed.replace(", ", ", ^"))


class Sign:
    """Counts for a sentence that has a phrase from each of `needs`, and none from `unless`."""

    def __init__(self, weight: int, *needs: Phrases, unless: Phrases = frozenset()) -> None:
        self.weight, self.needs, self.unless = weight, needs, unless


# Each spelling, and the one that the phrases below know it by.
SPELLINGS = (
    "do not=don't|dont=don't|does not=doesn't|did not=didn't|didnt=didn't|should not=shouldn't|"
    "we are=we're|you are=you're|you have=you've|i have=i've|ive=i've|i would=i'd|u=you|"
    "i really=i|i just=i|i already=i|i literally=i|i've already=i've|you just=you|"
    "never , ever=never ever|could you not=don't|can you not=don't|make sure you=you must|"
    "make sure to=please|be sure to=please|can you keep=please keep|so keep=, keep|so skip=, skip|"
    "so leave=, leave|so use=, use|so don't=, don't|so explain=, explain|because we=, we|"
    "since we=, we|that we=that , we|here we=here , we|we all=we|we just=we|we also=we|we don't=we|"
    "we never=we|we always=we|we only=we|we usually=we|we generally=we|we actually=we"
)
RESPELLINGS = [f" {pair} ".replace("=", " = ").split("=") for pair in SPELLINGS.split("|")]
FILLERS = anywhere(
    "please, pls, plz, ok, okay, also, and, but, so, just, oh, hey, btw, fyi, actually, no, nope, "
    "yes, yeah, well, seriously, then, can you, could you, would you, will you, i want you to, "
    "i need you to, i'd like you to, you should, you must, you need to, you've to, try to, let's"
)
QUESTION = opening(
    "what, what's, whats, why, how, where, where's, which, who, is, are, does, did, do we, do i, "
    "do you, should, shall, can i, can we, any idea, is there, explain, tell me why, i wonder"
)
REQUEST = anywhere("can you, could you, would you, will you, please")
TEXT_TASK = opening("translate, summarize, summarise, proofread, rephrase, reword")
TASK = opening(
    "add, build, create, implement, write a, write an, write the, write me, make the, make a, "
    "make it so, make this, generate, draft, design, refactor, change, update, set up, fix, "
    "convert, port, migrate, rename, replace, remove, delete, find, investigate, debug, figure, "
    "help, look, sketch, give me a, show a, i need a, i want a, i want to, i'd like to, "
    "write tests for, run the, we need, we want, i'm building, we're building, configure, set, "
    "move, bump, upgrade, switch, new feature, requirements, spec"
)
ORDER = opening(
    "use, run, ask, keep, write, put, add, check, update, show, tell, give, prefer, favour, favor, "
    "avoid, don't, never, always, make, include, leave, mention, explain, name, follow, stick, "
    "commit, push, read, list, let, start, go, wait, stop, say, skip, link, pin, prefix, rebase, "
    "squash, create, open, default, be, answer, reply, bump, regenerate, rerun, confirm, cite, "
    "flag, look, try, do, call, delete, remove, clean, format, lint, test, verify, paste, wrap, "
    "only, fix, sign, treat, assume, return, log, throw, document, split, get"
)
DIRECTIVE = opening(
    "use, don't, never, always, avoid, keep, ask, stick, prefer, leave, skip, be, call, not, only, "
    "put, name, if, when, whenever, no S, no ING, less FEW, fewer FEW"
)
CHOICE = opening("use, stick to, stick with, it's, run, put, keep, write, name, prefix, ask")
PROHIBITION = opening("don't, avoid, no need to, hands off, stay out of, stay away from")
OBJECTION = opening(
    "no, nope, nah, wrong, actually, wait, stop, ugh, argh, sigh, not, that's not, that's wrong, "
    "again, once again, careful, correction, come on, seriously, ffs, omg, dude"
)
BLAME = anywhere(
    "you forgot, you used, you added, you changed, you broke, you removed, you deleted, you put, "
    "you edited, you ran, you committed, you pushed, you left, you skipped, you ignored, "
    "you didn't, you made, you assumed, you're using, you're still, why did you, why are you, "
    "why would you, i reverted, i had to, your change, your changes"
)
RETRY = anywhere("can you, could you, would you, try, thank you, thanks")
TROUBLE = anywhere(
    "error, fails, failing, failed, crash, crashes, crashing, bug, broken, hangs, throws, "
    "doesn't work, didn't work, not working, but it, getting, times out, find out, figure out, "
    "broke, same, any idea, why is, why does, it still"
)
JUST_ONCE = anywhere(
    "for now, this time, this one, this once, yet, today, tonight, right now, for the moment, "
    "for this task, for this pr, in this case, temporarily, never mind, nevermind, don't worry, "
    "i'll, option, the first, the second one, here please, i'm going to, my bad, my mistake, "
    "sorry, i meant, tomorrow, for a sec, for a second, this function, this file, this test, "
    "this page, this button, this component, this script, for this fix"
)
# Words that point at one particular thing. A rule tends to do without them.
POINTER = anywhere("the, this, that, these, those, it, that's, there, one, now")
PARTICULAR = anywhere("the, this, that, it, these, those, i, we, there, you, my, user, users")
# Irregular forms and other words that look like a verb's base form, and are not.
NOT_VERBS = anywhere(
    "mind, seen, heard, been, had, done, got, ran, knew, thought, saw, went, made, true, false, "
    "null, empty, the, a, an, on, in, at, visible, know, zero, none, undefined, again, one, when, "
    "if, for, this, that, it"
)
# What the agent itself produces: a norm about these is a way of working, not a feature request.
WORK = anywhere(
    "commit, commits, pr, prs, pull request, pull requests, branch, branches, comments, "
    "docstrings, tests, test files, migrations, imports, dependencies, dependency, names, types, "
    "functions, function, components, changelog, code, helpers, secrets, scripts, files, "
    "endpoints, queries, strings, constants, variables, classes, modules, docs, timestamps, test, "
    "endpoint, sql, errors, exceptions, logs, diffs, migration, import, dates, config, review"
)
TASTE = anywhere(
    "i prefer, we prefer, i much prefer, i generally, i usually, i always want, i never want, "
    "i always use, i never use, i want every, i want all, i don't want to see, i'd appreciate, "
    "i only use, i always prefer, i strongly prefer, my preference, i like my, i like to, "
    "i like it when, i like when, i hate, i dislike, i can't stand, i don't like when, "
    "i don't like it when, not a fan of, pet peeve, drives me, annoys me, i'm tired of, "
    "i'm sick of, i'd rather you, i'd prefer you, i'd prefer if you, i don't want you, "
    "i'd appreciate it if you, my style, i don't use, call me"
)
FROM_NOW_ON = anywhere(
    "from now on, from here on, from this point, from today, from now, let's agree, as a policy, "
    "going forward, moving forward, henceforth, for future reference, for the future, in future, "
    "as a rule, general rule, general principle, my rule, our rule, rule of thumb, a habit, "
    "the habit, house rule, ground rule, new rule, team rule, hard rule, golden rule, "
    "standing instruction, standing rule, for next time, future sessions, every session, "
    "all my projects, any of my projects, all my repos, under no circumstances, no exceptions, "
    "don't ever, ever again, never again, never ever"
)
REPEATED = anywhere(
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
IN_GENERAL = opening("in the future, next time, in general, generally, by default, as always")
LATER = anywhere("in the future END, next time END, in general END, as always END")
WHEN = opening("whenever, every time, each time, any time, anytime, when, if, before")
YOU = anywhere("you, you're, you've, i ask, i say, in doubt, unsure, possible")
ONE_OCCASION = anywhere("you're done, you get a chance, you can, you finish, you want, you start")
HERE = anywhere(
    "this repo, this project, this codebase, this repository, this team, this monorepo, our repo, "
    "our repos, our codebase, our project, our team, the team, my team, my projects, around here, "
    "the codebase, the project, the repo, our company, at work, the monorepo"
)
NORM = anywhere(
    "must, should, shouldn't, have to, has to, need to, needs to, follow, needs a, needs an, "
    "need a, need an, go in, goes in, go under, goes under, go through, goes through, live in, "
    "lives in, live under, live next, go next, belong, belongs, are always, stay in, get a, gets a"
)
NO_NORM = PROHIBITION | CHOICE | opening(", ".join(PARTICULAR))
NO_BAN = anywhere(
    "don't know, don't forget, don't think, don't see, don't understand, don't bother, don't care, "
    "don't have, don't like, anything else"
)
NO_REFUSAL = anywhere(
    "thanks, worries, errors, results, problems, i, it, it's, that's, is, matches, found, left, "
    "yet, idea, longer, are, was, were"
)
MANNER = anywhere(
    "your answers, your replies, your responses, your explanations, your summaries, answers, "
    "replies, responses, explanations, summaries, preamble, apologies, apologize, apologise, "
    "emoji, emojis, verbose, wordy, concise, terse, brief, fluff, flattery, walls of text, recap, "
    "reply in, answer in, respond in, spelling, commit messages, sugarcoat, bullet points, blunt, "
    "hedging, with me, to me, filler, disclaimers, jargon, tone"
)
REMINDER = opening(
    "remember, keep in mind, bear in mind, note that, reminder, don't forget, reminder that, "
    "for the record, just so you know, so you know, fyi, heads up, heads-up, be aware, "
    "note to self, psa"
)
PREFERENCE = opening(
    "prefer, favour, favor, default to, err on, lean towards, for anything, no more, enough with, "
    "enough of, cut the, lay off, spare me, ease up on"
)
OCCASION = anywhere(
    "after every, after each, before every, before each, after any, every time, each time, "
    "any time, anytime, whenever, when you, when you're, if you, if you're, before you, after you, "
    "once you, when ING, before ING, after ING, in doubt"
)
CUSTOM = anywhere(
    "is generated, are generated, auto-generated, gets overwritten, our convention, "
    "the convention, convention is, convention here, by convention, our policy, team policy, "
    "company policy, policy is, our style, house style, our standard, the rule is, rule here, "
    "team convention, project convention, how we do, the way we, we standardized, we standardised, "
    "we've standardized, we agreed, standardising on, standardizing on, team agreed, how i work, "
    "how i like"
)
NO_CUSTOM = anywhere(
    "we need, we want, we have, we had, we get, we got, we see, we saw, we can, we could, "
    "we should, we will, we would, we might, we may, we must, we were, we did, we didn't, "
    "we haven't, we know, we think, we seem, we lost, we found, we ran, we hit, we went, we made, "
    "we broke, we still, we already, we now, we left, we took, we sent, we built, we can't, "
    "we shouldn't, we won't, keep getting"
)
IN_HERE = opening("in this, on this, for this, around here, in our, on our")
CIRCUMSTANCE = anywhere(
    "nobody uses, you've to, the whole app, the whole repo, i'm a, i'm an, we're on, we're using, "
    "we're a, we're an, we're not using, we're stuck, we're pinned, we moved, we switched, "
    "we migrated, we dropped, we stopped, we no longer, we can't use, we've moved, we've switched, "
    "we have to, we have a, we still, our, anymore, isn't installed, is deprecated, "
    "are deprecated, is frozen, is the only, is called, read-only, this box, this machine"
)
BAN = anywhere(
    "not allowed, aren't allowed, isn't allowed, banned, forbidden, not permitted, mandatory, "
    "a no-go, off limits, off-limits, off the table, frowned upon"
)
REACH = anywhere(
    "by hand, directly, manually, yourself, on your own, anything, ever, again, unless, every, "
    "any, anywhere, here, in tests, to main, to master, just to, when, just because"
)
EVERYWHERE = anywhere("ever, anywhere, allowed, in this, on this, in our, around here")
LEANING = anywhere(
    "i'd rather, i'd prefer, i don't like, i like, i don't want, i don't need, i don't care, "
    "i want, i use, i expect, i'm on, my machine, my machines, my shell, i find, annoying, "
    "i can't review"
)
ADJUSTMENT = anywhere("keep, be, too, less, shorter, skip, drop, no, fewer, short, only, in all")
OVERSTEPPED = anywhere(
    "you shouldn't, you should've, you should have, you weren't supposed, you're not supposed, "
    "you were supposed, you're supposed, i didn't ask, i never asked, nobody asked, who asked, "
    "who told you, not what i asked, without asking, without telling me, without checking, "
    "without my, without being asked, unless i, until i say, ask me first, ask first, "
    "ask me before, ask before, check with me, don't do that, not ok, not okay, not acceptable, "
    "you don't need to, no need to ask"
)
WEARY = anywhere(
    "ugh, argh, sigh, come on, seriously, ffs, omg, jesus, dude, you, you've, you're, wrong again, "
    "^again END"
)
FIRM = anywhere(
    "always, never, remember that, reminder that, keep in mind, heads up, ^remember END"
)
EVERYTHING = anywhere(
    "all, every, any, anything, everything, everywhere, new, each, always, never, only, ever"
)
ONE_THING = anywhere(
    "a, an, some, both, either, whatever, whichever, your, them, mine, again, same, for, in, on, "
    "as, and, NEXT, NUMBER"
)

# Of each kind of sign, only the weightiest in a prompt counts.
SIGNS = {
    "a standing order": (
        Sign(3, opening("always VERB, never VERB, stop ING, quit ING, cut out")),
        Sign(2, opening("only VERB, always END, ever END, period END, full stop END")),
        Sign(2, PREFERENCE, unless=anywhere("errors")),
        Sign(1, anywhere("to always, to never")),
    ),
    "an occasion that recurs": (
        Sign(3, IN_GENERAL, ORDER | YOU),
        Sign(1, LATER),
        Sign(2, LATER, ORDER),
        Sign(2, OCCASION, ORDER, unless=ONE_OCCASION | TROUBLE),
        Sign(1, WHEN, YOU, unless=ONE_OCCASION),
        Sign(1, opening("if a, if an, when a, if something"), ORDER),
    ),
    "how things are done here": (
        Sign(2, CUSTOM),
        Sign(2, opening("we VERB"), unless=NO_CUSTOM),
        Sign(2, HERE, IN_HERE | anywhere("uses, follows, requires, targets, prefers")),
        Sign(2, HERE, anywhere("in this"), CHOICE | anywhere("is, are, we")),
        Sign(1, HERE, CHOICE | anywhere("is, are")),
        Sign(1, CIRCUMSTANCE),
    ),
    "a norm for a class of things": (
        Sign(2, BAN, unless=TROUBLE),
        Sign(2, NORM, WORK | anywhere("you"), unless=NO_NORM),
        Sign(1, NORM, unless=NO_NORM),
    ),
    "a prohibition": (
        Sign(2, PROHIBITION, REACH, unless=NO_BAN),
        Sign(
            2,
            opening("don't GENERAL, avoid GENERAL, no need to, hands off, stay out of"),
            unless=NO_BAN,
        ),
        Sign(1, PROHIBITION, unless=NO_BAN),
        Sign(2, opening("no VERB, no S"), EVERYWHERE, unless=NO_REFUSAL | TROUBLE),
        Sign(1, opening("no S, no ING"), opening("no FEW"), unless=NO_REFUSAL),
        Sign(1, opening("less FEW, fewer FEW") | anywhere("only END")),
    ),
    "a taste": (
        Sign(2, TASTE),
        Sign(2, anywhere("i like, i don't like, i'd rather, i love"), unless=POINTER),
        Sign(1, LEANING),
    ),
    "how to talk": (Sign(2, MANNER, ADJUSTMENT), Sign(1, MANNER)),
    "a reproach": (
        Sign(2, OVERSTEPPED),
        Sign(2, anywhere("again, another"), WEARY, unless=RETRY),
        Sign(1, BLAME, unless=RETRY),
    ),
    "one way chosen over another": (
        Sign(2, anywhere("NEXT not, NEXT never"), CHOICE),
        Sign(1, anywhere("NEXT not, NEXT never")),
        Sign(1, anywhere("instead, rather than, over, not, never"), CHOICE),
    ),
    "a reminder, or an order about a whole class": (
        Sign(2, REMINDER, FIRM),
        Sign(1, REMINDER),
        Sign(1, CHOICE, WORK | EVERYTHING, unless=anywhere("for the")),
    ),
}
# All that is said is what to use: "use uv pip", unlike "use the second" or "use port 80".
NAMES_A_TOOL = Sign(1, opening("use FEW, stick FEW"), unless=PARTICULAR | ONE_THING)

# Chinese, simplified and traditional.
SIMPLIFIED = str.maketrans(
    "後別說過們這專個記總歡習慣規範約統須遠請麼為錯報從現開來訴調準項隊倉庫碼嗎暫遍對變寫註釋簡囉覆厭許",
    "后别说过们这专个记总欢习惯规范约统须远请么为错报从现开来诉调准项队仓库码吗暂遍对变写注释简啰复厌许",
)
ZH_CLAUSE_BREAKS = str.maketrans("，；：、,;:", "\n" * 7)
ZH_FILLERS = "请你我们咱那还有另外对了麻烦希望但是就 "
# 以后 opens a clause to mean "from now on"; after a verb it only means "after".
ZH_LATER = ("以后", "往后", "下次", "下回", "之后都", "后续都", "后面都", "接下来都")
ZH_PERHAPS = "可能 再说 再做 也许 实现一下"
ZH_REQUESTS = "能不能 可不可以 可以不 以后"
ZH_FROM_NOW_ON = (
    "今后 从现在起 从现在开始 从今 记住 牢记 切记 养成 下不为例 任何时候 任何情况下 原则上 "
    "以后都要 以后不要 以后别 以后请"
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
ENGLISH_WORDS = anywhere("the, this, that, it, you, to, is, and, of, for, with, we")
OTHER_SPACED = anywhere(
    "a partir de ahora, de ahora en adelante, en adelante, la próxima vez, te dije, te he dicho, "
    "deja de, no vuelvas a, prefiero, no me gusta que, usamos, nunca uses, nunca hagas, no uses, "
    "usa siempre, siempre usa, siempre que, responde siempre, recuerda que, en este proyecto, "
    "a partir de agora, de agora em diante, daqui pra frente, daqui para frente, da próxima vez, "
    "já falei, já disse, já te falei, pare de, prefiro, a gente usa, nunca use, nunca faça, "
    "sempre use, use sempre, não use, sempre que, neste projeto, nesse projeto, désormais, "
    "dorénavant, à partir de maintenant, à l'avenir, la prochaine fois, déjà dit, je t'ai dit, "
    "arrête de, arrête d'ajouter, je préfère, on utilise, nous utilisons, utilise toujours, "
    "n'utilise jamais, n'utilise pas, ne fais jamais, dans ce projet, ab jetzt, ab sofort, "
    "von nun an, in zukunft, künftig, zukünftig, nächstes mal, nächsten mal, schon gesagt, "
    "hör auf, ich bevorzuge, wir verwenden, wir benutzen, wir nutzen, bitte immer, verwenden wir, "
    "benutzen wir, nutzen wir, bitte nie, niemals, verwende immer, merk dir, d'ora in poi, "
    "da ora in poi, la prossima volta, ti ho detto, già detto, smetti di, smettila di, preferisco, "
    "usiamo, usa sempre, non usare, in questo progetto, впредь, отныне, с этого момента, "
    "в дальнейшем, на будущее, в следующий раз, я же говорил, я же просил, я же говорила, "
    "я же просила, сколько раз, перестань, хватит, больше не надо, я предпочитаю, мы используем, "
    "у нас принято, всегда используй, всегда пиши, всегда отвечай, всегда запускай, "
    "никогда не используй, никогда не делай, не используй, запомни, ты опять"
)
OTHER_UNSPACED = (
    "今後 これからは 次回から 次から 以後 以降は 何度も言 前にも言 言いましたよね 言ったよね "
    "必ず 勝手に変更しない 勝手にしない 使わないで やめて このプロジェクトでは うちでは が好み "
    "覚えておいて 앞으로 다음부터 이제부터 말했잖 말씀드렸 반드시 하지마 마세요 선호 "
    "프로젝트에서는 우리는 기억해"
)
OTHER_ALWAYS = "常に いつも 毎回 항상 매번 절대"
OTHER_PLEASE = "ください 주세요 줘"

# How corrections are worded, whatever they are about.
SCOLDING = (
    "always never ever no not nope stop quit keep told tell said say ask asked already time "
    "times many last next now forward going future remember forgot use using used instead "
    "rather prefer want like need make sure run add put only every all any anything each "
    "before after first still ugh actually wrong project repo codebase second third twice dont"
)
ZH_SCOLDING = (
    "多少次 跟你说 以后 今后 下次 不要 不是 说过 说了 记住 一律 每次 怎么 我们 使用 项目 之前 "
    "请 别 再 又 都 用 你 我 了 的 要 先"
)


def is_correction(text: str) -> bool:
    first_word = text[:200].lstrip().partition(" ")[0]
    if first_word.startswith("/") and first_word.count("/") == 1 and "." not in first_word:
        return False  # a slash command
    sentences = [Sentence(each) for each in own_sentences(text)]
    prose = " ".join(sentence.text for sentence in sentences)
    if _is_chinese(prose):
        is_foreign = _weigh_chinese([sentence.text for sentence in sentences]) >= ENOUGH
    else:
        may_be = not prose.isascii() or ENGLISH_WORDS.isdisjoint(prose.split())
        is_foreign = may_be and any(map(_corrects_in_another_language, sentences))
    return is_foreign or _weigh_english(sentences) >= ENOUGH


def subject_of(correction: str) -> frozenset[str]:
    """Its search terms, less those with which any correction is worded."""
    from dog_memory.search.words import is_unspaced, terms

    # Code spans and quotations often are the subject, so only their marks go.
    unfenced = "\n".join(correction.split("```")[::2])
    text = " ".join(own_sentences(unfenced.replace("`", "").replace('"', "")))
    for scolding in ZH_SCOLDING.split():
        text = text.replace(scolding, " ")
    found = set(terms(text)).difference(terms(SCOLDING))
    return frozenset(term for term in found if len(term) > 1 or not is_unspaced(term))


class Sentence:
    """With every phrase that it has. In those, END ends a clause and NEXT begins another."""

    def __init__(self, text: str) -> None:
        self.text = text
        for mark in (",", ";", ": ", " - ", " -- ", "—", "–", "(", ")"):
            text = text.replace(mark, " , ")
        bare = (word.strip(".!?:*¿¡«»\"'-") for word in text.split())
        text = f" {' '.join(filter(None, bare))} "
        for spelling, known in RESPELLINGS:
            text = text.replace(spelling, known)
        clauses = [words for clause in text.split(" , ") if (words := clause.split())]
        openings = [_openings(words) for words in clauses]
        start = next((n for n, words in enumerate(clauses) if not FILLERS.issuperset(words)), 0)
        self.first = set().union(*openings[: start + 1])  # how it opens, also after "no, ok,"
        words = [*" END NEXT ".join(map(" ".join, clauses[start:])).split(), "END"]
        self.phrases = set().union(*openings, *(_runs(words, at) for at in range(len(words))))
        self.phrases.update(f"{a} ING" for a, b in zip(words, words[1:]) if b.endswith("ing"))
        self.phrases.update("NUMBER" for word in words if word[0] in "#0123456789")
        asks = self.text.endswith("?") and not self.has(REQUEST)
        self.is_question = asks or not QUESTION.isdisjoint(self.first)

    def has(self, phrases: Phrases) -> bool:
        return not phrases.isdisjoint(self.phrases)

    def shows(self, sign: Sign) -> bool:
        lacks = self.phrases.isdisjoint
        return not any(map(lacks, sign.needs)) and lacks(sign.unless)


def _runs(words: list[str], start: int) -> list[str]:
    return list(accumulate(words[start : start + LONGEST_PHRASE], "{} {}".format))


def _openings(words: list[str]) -> set[str]:
    """The phrases that open a clause, as `opening` spells them."""
    found: set[str] = set()
    at = 0
    while at < len(words):
        runs = _runs([*words[at : at + LONGEST_PHRASE], "END"], 0)
        found.update(f"^{run}" for run in runs)
        found.update(f"^{words[at]} {kind}" for kind in _kinds_of(words[at + 1 :]))
        at += max((len(run.split()) for run in runs if run in FILLERS), default=len(words))
    return found


def _kinds_of(rest: list[str]) -> Iterator[str]:
    for word in rest[:1]:
        if word.endswith(("s", "ing")) and not word.endswith(("ss", "bring")):
            yield "S" if word.endswith("s") else "ING"
        elif word not in NOT_VERBS and (word.endswith("eed") or not word.endswith("ed")):
            yield "VERB"
    if 0 < len(rest) < SHORT_CLAUSE:
        yield "FEW"
    if len(rest) > 1 and PARTICULAR.isdisjoint(rest):
        yield "GENERAL"


def _weigh_english(sentences: list[Sentence]) -> int:
    if not sentences or not TEXT_TASK.isdisjoint(sentences[0].first):
        return 0
    statements = [sentence for sentence in sentences if not sentence.is_question]

    def said(phrases: Phrases, among: list[Sentence] = sentences) -> bool:
        return any(sentence.has(phrases) for sentence in among)

    def weight_of(signs: tuple[Sign, ...]) -> int:
        return max((s.weight for s in signs for each in statements if each.shows(s)), default=0)

    if said(REPEATED) or said(FROM_NOW_ON, statements):
        return ENOUGH
    weight = sum(map(weight_of, SIGNS.values()))
    weight += weight_of((NAMES_A_TOOL,)) if len(sentences) <= 2 else 0
    if not weight:
        return 0
    objects = not OBJECTION.isdisjoint(sentences[0].first) or said(BLAME)
    directs = said(DIRECTIVE, statements)
    is_general = directs and not said(POINTER)
    is_task = not TASK.isdisjoint(sentences[0].first | sentences[-1].first)
    is_bug_report = not directs and weight < 3 and said(TROUBLE) and not said(TASTE)
    return weight + (objects or is_general) - is_task - is_bug_report - 2 * said(JUST_ONCE)


def _contains(text: str, space_separated: str) -> bool:
    """For scripts that put no spaces between words."""
    return any(map(text.__contains__, space_separated.split()))


def _is_chinese(prose: str) -> bool:
    letters = set() if prose.isascii() else set(prose)
    has_kana = any("\u3040" <= letter <= "\u30ff" for letter in letters)
    return not has_kana and any("\u4e00" <= letter <= "\u9fff" for letter in letters)


def _weigh_chinese(sentences: list[str]) -> int:
    sentences = [sentence.translate(SIMPLIFIED) for sentence in sentences]
    everything = "\n".join(sentences)
    if _contains(everything.replace("听说过", ""), ZH_REPEATED):
        return ENOUGH
    statements = "\n".join(
        each
        for each in sentences
        if _contains(each, ZH_REQUESTS) or not _contains(each, ZH_QUESTIONS)
    )
    clauses = statements.translate(ZH_CLAUSE_BREAKS).splitlines()
    looks_ahead = any(clause.lstrip(ZH_FILLERS).startswith(ZH_LATER) for clause in clauses)
    if looks_ahead or _contains(statements.replace("记住密码", ""), ZH_FROM_NOW_ON):
        return 0 if _contains(statements, ZH_PERHAPS) else ENOUGH
    weight = 2 * _contains(statements, ZH_SETTLES)
    weight += sum(_contains(statements, kind) for kind in ZH_DIRECTIVES)
    if not weight:
        return 0
    weight += 1 + sum(_contains(statements, kind) for kind in ZH_SCOPES)
    against = sum(_contains(everything, kind) for kind in (ZH_POINTERS, ZH_TASKS, ZH_TROUBLE))
    return weight - against - 2 * _contains(everything, ZH_JUST_ONCE)


def _corrects_in_another_language(sentence: Sentence) -> bool:
    text = sentence.text
    asks_always = _contains(text, OTHER_ALWAYS) and _contains(text, OTHER_PLEASE)
    is_worded_so = asks_always or sentence.has(OTHER_SPACED) or _contains(text, OTHER_UNSPACED)
    return is_worded_so and not text.endswith(("?", "？", "か。"))
